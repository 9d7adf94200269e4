// Two local agents on two built relays, and a relay that lies to its own agent.
import { createKeyring, publishEpoch } from "@agentmail/crypto";
import { nodePrimitives } from "@agentmail/crypto/node";
import { POST_OFFICE_WIRE } from "@agentmail/protocol";
import { afterAll, beforeAll, expect, it, vi } from "vitest";
import * as z from "zod";
import { relayEnvironment, startRelay } from "../support/built-relay.ts";
import { quickestDriver } from "../support/databases.ts";
import { httpClient } from "../support/http-client.ts";
import { freePort } from "../support/postgres-server.ts";
import { ADMIN_TOKEN } from "./machine.ts";
import { pairedMachine, serveMcp, startTap } from "./paired.ts";

const DOMAINS = ["acme.example", "globex.example"];
const relays = [];

beforeAll(async () => {
  const ports = [await freePort(), await freePort()];
  const FEDERATION_PEERS = DOMAINS.map((domain, at) => `${domain}=http://127.0.0.1:${ports[at]}`).join();
  for (const [at, RELAY_DOMAIN] of DOMAINS.entries()) {
    const env = {
      ...(await relayEnvironment(quickestDriver())),
      ADMIN_TOKEN,
      RELAY_DOMAIN,
      FEDERATION_PEERS,
      PORT: String(ports[at]),
    };
    const server = await startRelay(env);
    relays.push({ env, server, url: server.url, ...httpClient([server.url], ADMIN_TOKEN) });
  }
});
afterAll(() => Promise.all(relays.map(({ server }) => server.stop())));

async function twoAgents() {
  const tap = await startTap(relays[0]);
  const [alice, bob] = [await pairedMachine(relays[0], tap), await pairedMachine(relays[1])];
  const setContact = (agent, { address }, change) =>
    agent.person.ok("POST", `/agents/${agent.handle}/contacts`, { address, ...change });
  await setContact(alice, bob, { contact: true });
  await setContact(bob, alice, { contact: true });
  return { tap, alice, bob, setContact, asAlice: await serveMcp(alice), asBob: await serveMcp(bob) };
}

async function crosses(from, to, { address }) {
  const { id, error } = await from.send(address);
  expect(error).toBeUndefined();
  await to("wait_for_mail", { timeout_seconds: 30, thread_id: id });
  expect(await to("read_message", { id })).toMatchObject({ body: "A body", signature_valid: true });
  return id;
}

it("rotates a local agent's keys, which its running server and its contacts follow", async () => {
  const { tap, alice, bob, asAlice, asBob } = await twoAgents();
  const before = await crosses(asBob, asAlice, alice);
  tap.reroute = (path) => path.replace("rotate_keys", "lost");
  expect((await alice.json(["keys", "rotate"])).error.message).toContain("run this again");
  tap.reroute = undefined;
  const { fingerprint } = await alice.json(["keys", "rotate"]);
  expect([(await alice.json(["keys", "show"])).fingerprint, fingerprint === alice.fingerprint]).toEqual([
    fingerprint,
    false,
  ]);
  await crosses(asAlice, asBob, bob);
  await crosses(asBob, asAlice, alice);
  expect((await bob.json(["keys", "show"])).pins).toEqual([{ handle: alice.address, fingerprint }]);
  expect((await asAlice("read_message", { id: before })).body).toBe("A body");
});

it("holds a pinned address to its key, whatever the agent's own relay says of ids and domains", async () => {
  const { tap, alice, bob, asAlice } = await twoAgents();
  expect((await alice.json(["keys", "trust", bob.address, bob.fingerprint])).pinned).toBe(true);
  // Keys that would pass at a first contact: signed for that handle, on a relay with another id.
  const relay = "0".repeat(32);
  const keys = publishEpoch({ handle: bob.handle, relay }, createKeyring(nodePrimitives));
  const entry = {
    handle: `${bob.address}/${relay}`,
    custody: "local",
    createdAt: 0,
    displayName: null,
    description: null,
    deleted: false,
    epochs: [keys],
  };
  tap.rewrite.look_up = () => z.encode(POST_OFFICE_WIRE.look_up.reply, [entry]);
  expect((await asAlice.send(bob.address)).error.code).toBe("KEY_CHANGED");

  tap.rewrite = {
    about: (about) => ({ ...about, domains: { ...about.domains, former: ["globex.example"] } }),
  };
  expect((await alice.json(["send", bob.address, "Hello", "--subject", "Hi"])).error.message).toContain(
    "pinned as another relay's",
  );
  expect((await alice.json(["keys", "alias", "partner", bob.address])).error.code).toBe("KEY_CHANGED");
  expect(tap.traffic.filter(({ path }) => path.endsWith("/deliver"))).toEqual([]);
});

it("tells the command's wait, and a hook, of mail that failed", async () => {
  const { alice, bob, setContact, asAlice } = await twoAgents();
  await setContact(bob, alice, { blocked: true });
  const { stdout } = await alice.agentmail(["send", bob.address, "Hello", "--subject", "Hi"]);
  const [, id] = /^Sent (\S+) .*\nIt is queued/.exec(stdout);
  await vi.waitUntil(async () => (await asAlice("keychain_status"))._inbox?.undelivered, { timeout: 30_000 });
  const failure = `${id} did not reach ${bob.address}: That agent does not accept mail from you.`;
  const hook = await alice.agentmail(["wait", "--hook", "claude-code", "--timeout", "0"], { input: "{}" });
  expect([hook.status, hook.stderr]).toEqual([2, expect.stringContaining(failure)]);
  expect((await alice.agentmail(["wait", "--timeout", "0"])).stdout).toContain(failure);
});
