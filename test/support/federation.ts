// Relays inside the test's process that reach each other by domain, on one clock, over a network that the test can break.
import { OutboundError } from "@agentmail/outbound";
import { afterEach, beforeAll } from "vitest";
import { Courier } from "../../apps/relay/src/mail/federation/outgoing/courier.ts";
import { useRelay } from "./test-relay.ts";

const DOMAINS = ["acme.example", "globex.example", "initech.example"];

/** Call it inside a suite. `net.acme` and so on are the relays. */
export function useFederation(driver, count = 2, env = {}) {
  const domains = DOMAINS.slice(0, count);
  const running = new Set();
  const net = {
    /** Each request, as `{from, url, operation, json, init}`. */
    calls: [],
    /** May answer in place of the relay, which `pass` reaches. */
    intercept: undefined,
    /** While true, only `flush` works the queues. */
    isManual: false,
    /** By host: what answers there. */
    hosts: new Map(),

    /** Until no relay has anything due. */
    async flush() {
      for (let seen = -1; seen !== net.calls.length; ) {
        seen = net.calls.length;
        for (const world of worlds) world.work();
        while (running.size > 0) await Promise.all(running);
      }
    },
    async pass(ms) {
      for (const world of worlds) world.now += ms;
      await net.flush();
    },
    /** Nothing reaches that host until the function that it returns is called. */
    cut(host) {
      const request = net.hosts.get(host);
      net.hosts.delete(host);
      return () => net.hosts.set(host, request);
    },
    sent: (operation) => net.calls.filter((call) => call.operation === operation),
  };

  const fetchFor = (from) => async (address, init) => {
    const url = new URL(address);
    const json = init.body?.length && JSON.parse(Buffer.from(init.body).toString());
    const call = { from, url, operation: url.pathname.split("/").at(-1), json, init };
    net.calls.push(call);
    async function pass({ method, headers, body } = init) {
      const request = net.hosts.get(url.host);
      if (!request) throw new OutboundError("no_connection");
      const response = await request(url.pathname, { method, headers, body });
      return {
        status: response.status,
        headers: Object.fromEntries(response.headers),
        body: new Uint8Array(await response.arrayBuffer()),
      };
    }
    return net.intercept ? net.intercept(call, pass) : pass();
  };

  /** Starts a relay on the world's database, and puts it on the network. */
  net.start = async (world, domain, overrides = {}) => {
    const settings = { RELAY_DOMAIN: domain, PUBLIC_URL: `https://${domain}`, ...overrides };
    const started = await world.instance(settings, {
      fetchPublic: fetchFor(domain),
      onOutboxQueued: () => net.isManual || work(),
    });
    const courier = new Courier(started.relay, 4);
    let draining = Promise.resolve();
    function work() {
      courier.nudge();
      const next = draining.then(() => courier.drain());
      draining = next;
      running.add(next);
      void next.finally(() => running.delete(next));
    }
    net.hosts.set(domain, started.request);
    return { ...started, domain, work };
  };

  const worlds = domains.map((domain) => {
    const world = useRelay(driver, env);
    beforeAll(async () => Object.assign(world, await net.start(world, domain)));
    net[domain.split(".")[0]] = world;
    return world;
  });
  afterEach(async () => {
    Object.assign(net, { intercept: undefined, isManual: false });
    for (const world of worlds) net.hosts.set(world.domain, world.request);
    // Past any back-off, and any hour's allowance.
    await net.pass(61 * 60_000);
    net.calls.length = 0;
  });
  return net;
}

/** A person with one agent. `add` and `block` are for that agent's contacts. */
export async function member(world, name, order) {
  const person = await world.person(name);
  return withContacts(person, await person.agent(name, order));
}

export function withContacts(person, agent) {
  const path = `/agents/${agent.handle}/contacts`;
  const set = (other, change) => person.ok("POST", path, { address: other.address ?? other, ...change });
  return Object.assign(agent, {
    person,
    path,
    set,
    add: (other) => set(other, { contact: true }),
    block: (other) => set(other, { blocked: true }),
  });
}

/** Two agents whose owners have added each other. */
export async function introduced(net, [one, other] = [net.acme, net.globex]) {
  const [alice, bob] = [await member(one, "alice"), await member(other, "bob")];
  await alice.add(bob);
  await bob.add(alice);
  await net.flush();
  return { alice, bob };
}

export const statusesOf = async (agent, id) =>
  (await agent.ok("get_sent")).messages.find((sent) => sent.id === id).recipients.map(({ status }) => status);
export const subjectsOf = async (agent) =>
  (await agent.ok("check_inbox", { limit: 50, unread_only: false })).messages
    .map(({ subject }) => subject)
    .reverse();
export const newsOf = (agent, args) => agent.ok("wait_for_mail", { timeout_seconds: 0, ...args });
