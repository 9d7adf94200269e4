import { claimDelivery } from "@agentmail/db";
import { DAY, MINUTE } from "@agentmail/protocol";
import { sql } from "drizzle-orm";
import { Webhook } from "standardwebhooks";
import { beforeEach, expect, it, onTestFinished } from "vitest";
import { describeOnBothDrivers, spellings } from "../../../../../test/support/databases.ts";
import { enrol } from "../../../../../test/support/passkey-holder.ts";
import { startReceiver } from "../../../../../test/support/receiver.ts";
import { useRelay } from "../../../../../test/support/test-relay.ts";
import { purge } from "../../operator/retention/purge.ts";
import { Dispatcher } from "./dispatcher.ts";

const answering = (status) => (response) => response.writeHead(status).end();

describeOnBothDrivers("webhooks", (driver) => {
  const world = useRelay(driver, { OUTBOUND_HOSTS: "127.0.0.1" });
  const drain = (relay = world.relay) => new Dispatcher(relay, 4).drain();

  beforeEach(async () => {
    // The receivers' library checks a call's time against the real clock.
    world.now = Date.now();
    await world.query(sql`delete from agentmail.webhook_deliveries`);
  });

  async function hooked(respond) {
    const person = await world.person("owner");
    const [agent, sender, receiver] = [
      await person.agent("bob"),
      await world.agent("alice"),
      await startReceiver(respond),
    ];
    const path = `/agents/${agent.handle}/webhook`;
    const { secret } = await person.ok("PUT", path, { url: `${receiver.url}/private-path` });
    const log = async () => (await person.ok("GET", `${path}/deliveries`)).items;
    return { person, agent, sender, receiver, path, secret, log };
  }

  it("send metadata alone, signed, for each received message", async () => {
    const { person, agent, sender, receiver, secret, log } = await hooked();
    const { id, sent_at } = await sender.send("echo", { cc: agent.handle });
    await agent.send(sender);
    await sender.trySend(agent, { cc: "nobody-here" });
    await drain();

    expect(receiver.calls).toHaveLength(1);
    const [{ body, headers }] = receiver.calls;
    expect(new Webhook(secret).verify(body, headers)).toEqual({
      type: "message.received",
      timestamp: sent_at,
      data: {
        agent: agent.address,
        id,
        thread_id: id,
        from: sender.address,
        trust: "unknown",
        received_at: sent_at,
      },
    });
    expect(await log()).toMatchObject([
      { id: headers["webhook-id"], message_id: id, state: "delivered", outcome: "200" },
    ]);
    expect(await agent.unreadIds()).toEqual([id]);

    for (const writer of [sender, await person.agent("sibling")]) {
      await writer.send(agent);
      await drain();
    }
    expect(receiver.calls.map((call) => JSON.parse(call.body).data.trust)).toEqual([
      "unknown",
      "contact",
      "own",
    ]);
    const dump = await world.dump();
    for (const form of [secret, "private-path"].flatMap(spellings)) expect(dump).not.toContain(form);
  });

  it("tell how a request has ended, with nothing of its content", async () => {
    const { person, agent, sender, receiver } = await hooked();
    const owner = await enrol(person);
    await owner.change("PATCH", `/agents/${agent.handle}`, { send_policy: "always" });
    const [sent, refused] = [(await agent.send(sender)).request_id, (await agent.send("echo")).request_id];
    await owner.approve(sent);
    await person.ok("POST", `/approvals/${refused}/reject`, { note: "A private note" });
    await drain();
    const events = receiver.calls.map(({ body }) => JSON.parse(body)).map(({ type, data }) => [type, data]);
    expect(Object.fromEntries(events)).toEqual({
      "approval.executed": { agent: agent.address, request_id: sent },
      "approval.rejected": { agent: agent.address, request_id: refused },
    });
  });

  it("retry under one id at growing intervals, give up, and go again by hand", async () => {
    const { person, agent, sender, receiver, path, log } = await hooked(answering(500));
    await sender.send(agent);
    await drain();
    const pauses = [];
    for (let [entry] = await log(); entry.state === "pending"; [entry] = await log()) {
      await drain();
      expect(receiver.calls).toHaveLength(entry.attempts);
      pauses.push(Date.parse(entry.next_attempt_at) - world.now);
      world.now += pauses.at(-1);
      await drain((await world.instance()).relay);
    }
    expect(pauses).toEqual(pauses.toSorted((one, other) => one - other));
    const [failed] = await log();
    expect(failed).toMatchObject({ state: "failed", attempts: 9, outcome: "500" });

    receiver.respond = answering(204);
    await person.ok("POST", `${path}/deliveries/${failed.id}/retry`);
    await drain();
    expect(await log()).toMatchObject([{ state: "delivered" }]);
    expect(new Set(receiver.calls.map(({ headers }) => headers["webhook-id"])).size).toBe(1);

    world.now += 6 * DAY;
    await purge(world.relay, { actor: "relay" });
    expect(await world.query(sql`select 1 from agentmail.webhook_deliveries`)).toEqual([]);
  });

  it("are sent once by several relays, and again if their relay died", async () => {
    const { agent, sender, receiver } = await hooked();
    for (let count = 0; count < 12; count++) await sender.send(agent);
    await claimDelivery(world.db, {
      now: world.now,
      until: world.now + MINUTE,
      busy: { handles: [], accountIds: [] },
    });
    await Promise.all([drain(), drain(), drain()]);
    expect(receiver.calls).toHaveLength(11);
    world.now += MINUTE;
    await drain();
    expect(receiver.calls).toHaveLength(12);
    expect(new Set(receiver.calls.map(({ body }) => JSON.parse(body).data.id)).size).toBe(12);
  });

  it("do not wait for another agent's slow receiver", async () => {
    const held = [];
    const [slow, quick] = [await hooked((response) => held.push(response)), await hooked()];
    for (let count = 0; count < 5; count++) await slow.sender.send(slow.agent);
    const dispatcher = new Dispatcher(world.relay, 2);
    onTestFinished(dispatcher.start());
    await expect.poll(() => held.length).toBe(1);
    world.now++;
    await quick.sender.send(quick.agent);
    dispatcher.nudge();
    await expect.poll(() => quick.receiver.calls.length).toBe(1);
    expect(held).toHaveLength(1);
    slow.receiver.respond = answering(200);
    held[0].end();
    await expect.poll(() => slow.receiver.calls.length).toBe(5);
  });

  it("do not wait for another account's many slow receivers", async () => {
    const held = [];
    const [slow, quick] = [await hooked((response) => held.push(response)), await hooked()];
    for (let count = 0; count < 6; count++) {
      const agent = await slow.person.agent("slow");
      await slow.person.ok("PUT", `/agents/${agent.handle}/webhook`, { url: slow.receiver.url });
      await slow.sender.send(agent);
    }
    world.now++;
    await quick.sender.send(quick.agent);
    onTestFinished(new Dispatcher(world.relay, 5).start());
    await expect.poll(() => [held.length, quick.receiver.calls.length]).toEqual([4, 1]);
    slow.receiver.respond = answering(200);
    for (const response of held) response.end();
    await expect.poll(() => slow.receiver.calls.length).toBe(6);
  });

  it.each([
    ["a year", 365 * DAY],
    ["an hour", 60 * MINUTE],
  ])("are sent once a clock that was %s ahead is corrected", async (_, ahead) => {
    const { agent, sender, receiver } = await hooked(answering(503));
    await sender.send(agent);
    world.now += ahead;
    await drain();
    await sender.send(agent);
    await claimDelivery(world.db, {
      now: world.now,
      until: world.now + MINUTE,
      busy: { handles: [], accountIds: [] },
    });
    await sender.send(agent);
    world.now -= ahead;
    receiver.respond = answering(200);
    await drain();
    expect(receiver.calls).toHaveLength(1 + 3);
  });

  it("queue one test at a time, and call nothing for a suspended account", async () => {
    const { person, agent, sender, receiver, path } = await hooked();
    await Promise.all([1, 2, 3].map(() => person.ok("POST", `${path}/test`)));
    await drain();
    expect(receiver.calls).toHaveLength(1);
    await sender.send(agent);
    await world.query(sql`update agentmail.accounts set suspended_at = now() where id = ${person.id}`);
    await drain();
    expect(receiver.calls).toHaveLength(1);
  });

  it("stop at a 410 until they are saved again, and keep their secret until it is replaced", async () => {
    const { person, agent, sender, receiver, path, secret, log } = await hooked(answering(410));
    for (const _ of [1, 2]) await sender.send(agent);
    await drain();
    await sender.send(agent);
    await drain();
    expect(receiver.calls).toHaveLength(1);
    expect(await log()).toMatchObject([{ state: "failed" }, { state: "failed" }]);
    expect((await person.ok("GET", path)).webhook).toEqual({
      url: `${receiver.url}/private-path`,
      enabled: false,
    });
    expect((await person.refused("POST", `${path}/test`)).code).toBe("FORBIDDEN");

    receiver.respond = answering(200);
    expect((await person.ok("PUT", path, { url: receiver.url })).secret).toBeNull();
    const rotated = await person.ok("POST", `${path}/rotate`);
    await person.ok("POST", `${path}/test`);
    await drain();
    const { body, headers } = receiver.calls[1];
    expect(new Webhook(rotated.secret).verify(body, headers).type).toBe("webhook.test");
    expect(() => new Webhook(secret).verify(body, headers)).toThrow();
  });

  it("end with the webhook or the agent, and are no other agent's to retry", async () => {
    const [one, other] = [await hooked(), await hooked()];
    for (const { sender, agent } of [one, other]) await sender.send(agent);
    const [{ id }] = await one.log();
    expect((await other.person.refused("POST", `${other.path}/deliveries/${id}/retry`)).code).toBe(
      "NOT_FOUND",
    );
    await one.person.ok("DELETE", one.path);
    await other.person.ok("DELETE", `/agents/${other.agent.handle}`);
    await one.sender.send(one.agent);
    await drain();
    expect([...one.receiver.calls, ...other.receiver.calls, ...(await one.log())]).toEqual([]);
  });

  it("go to a private address only while the operator allows it", async () => {
    const { agent, sender, receiver, log } = await hooked();
    const strict = await world.instance({ OUTBOUND_HOSTS: "" });
    await sender.send(agent);
    await drain(strict.relay);
    expect(await log()).toMatchObject([{ state: "pending", outcome: "not_allowed" }]);
    const person = await strict.person("owner");
    const path = `/agents/${(await person.agent("bob")).handle}/webhook`;
    expect(await person.refused("PUT", path, { url: receiver.url })).toMatchObject({
      field: "url",
      message: expect.stringContaining("OUTBOUND_HOSTS"),
    });
    expect(receiver.connections).toBe(0);
  });
});
