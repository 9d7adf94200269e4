import { decodeHeader } from "@agentmail/crypto";
import { MINUTE } from "@agentmail/protocol";
import { sql } from "drizzle-orm";
import { expect, inject, it, onTestFinished } from "vitest";
import { describeNeeding } from "../../../../../test/support/databases.ts";
import { housekeptRelay } from "../../../../../test/support/housekept-relay.ts";
import { enrol } from "../../../../../test/support/passkey-holder.ts";
import { findPgBouncer, INSTALL_PGBOUNCER, startPgBouncer } from "../../../../../test/support/pgbouncer.ts";
import { scriptedBridge } from "../../../../../test/support/scripted-bridge.ts";
import { useRelay } from "../../../../../test/support/test-relay.ts";

const needs = { found: inject("postgresUrl") && findPgBouncer(), install: INSTALL_PGBOUNCER };

describeNeeding(needs, "wake-ups between relays", () => {
  const world = useRelay("postgres");

  async function pooled(mode) {
    const pooler = await startPgBouncer(world.connection.url, mode);
    onTestFinished(pooler.stop);
    return pooler.url;
  }
  /** Its heartbeat comes too seldom to find anything out for it. */
  const relayAt = (url, more) => housekeptRelay(world, { url, tickMs: MINUTE, ...more });

  /** It fails before a lone relay's slow poll would find the mail. */
  async function expectWakeUp(waiting, send) {
    const [alice, bob] = await world.agents("alice", "bob");
    let result = null;
    waiting
      .as(bob)
      .ok("wait_for_mail")
      .then((value) => {
        result = value;
      });
    await expect.poll(() => waiting.relay.waiters.size).toBe(1);
    const { id } = await send(alice, bob);
    await expect.poll(() => result?.messages).toMatchObject([{ id }]);
  }
  const through = (relay) => (alice, bob) => relay.as(alice).send(bob);

  it("arrive by notification through a session pooler, also after the listening connections broke", async () => {
    const url = await pooled("session");
    const [sending, waiting] = [await relayAt(url), await relayAt(url)];
    waiting.relay.wakeups.poll = async () => {};
    const listeners = () =>
      world.query(
        sql`select pid from pg_stat_activity where datname = current_database() and query = 'listen "agentmail"'`,
      );
    for (const _ of ["before", "after"]) {
      for (const relay of [sending, waiting]) await relay.presence().toBe("telling");
      await expectWakeUp(waiting, through(sending));
      const old = (await listeners()).map(({ pid }) => pid);
      for (const pid of old) await world.query(sql`select pg_terminate_backend(${pid})`);
      await expect
        .poll(async () => (await listeners()).filter(({ pid }) => !old.includes(pid)))
        .toHaveLength(2);
    }
  });

  it.each(["session", "transaction"])(
    "reach a relay that was alone behind a %s pooler, from one that wakes",
    async (mode) => {
      const url = await pooled(mode);
      const resting = await housekeptRelay(world, { url });
      await resting.presence().toBe("none");
      world.now += 2 * MINUTE;
      await resting.untilQuiet();
      const waiting = await relayAt(url);
      await waiting.presence().toBe("none");
      await expectWakeUp(waiting, through(resting));
      await waiting.presence().toBe(mode === "session" ? "telling" : "silent");
    },
  );

  it("do not make a bridge look offline while its relay has yet to notice the caller's", async () => {
    const url = await pooled("transaction");
    const bridged = await relayAt(url);
    const person = await world.person("owner");
    const agent = await person.agent("reader");
    const { code } = await (await enrol(person)).change("POST", "/bridges", { name: "A laptop" });
    const bridge = await scriptedBridge(bridged.request, code, {
      agents: [agent.handle],
      clock: () => world.now,
    });
    await bridged.presence().toBe("none");
    const offered = bridge.call("next", { seconds: 30 });
    // As after a long time alone, and just after a look.
    const { peers, watchers } = bridged.relay.wakeups;
    await expect.poll(() => watchers.size).toBe(1);
    peers.joinedAt -= MINUTE;
    await peers.look();

    const calling = await relayAt(url);
    const reply = calling.as(agent).call("send_mail", { to: "guest@example.net", subject: "x", body: "x" });
    const {
      calls: [call],
    } = await Promise.race([offered, reply.then(({ error }) => Promise.reject(error.message))]);
    expect(await bridge.call("take", { id: decodeHeader(call.header).id })).toBe(true);
    calling.relay.wakeups.stop();
    await reply;
  });

  it("are polled for when notifications stop without a sign, and heard again when they return", async () => {
    let isDeaf = false;
    const mend = ({ broadcast, ...parts }) => ({
      ...parts,
      broadcast: {
        send: broadcast.send,
        listen: (listener) =>
          broadcast.listen({ ...listener, onMessage: (text) => isDeaf || listener.onMessage(text) }),
      },
    });
    const [sending, waiting] = [await relayAt(), await relayAt(undefined, { mend, tickMs: 200 })];
    await waiting.presence().toBe("telling");
    isDeaf = true;
    await waiting.presence().toBe("silent");
    await expectWakeUp(waiting, through(sending));
    isDeaf = false;
    await waiting.presence().toBe("telling");
  });

  it("cost a lone relay no notification, and a wait that goes on only the check of its key", async () => {
    const said = [];
    const mend = ({ broadcast, ...parts }) => ({
      ...parts,
      broadcast: { ...broadcast, send: (text) => broadcast.send(text).then(() => said.push(text)) },
    });
    const alone = await relayAt(undefined, { mend });
    await expect.poll(() => said.join()).toContain("here");
    const [alice, bob] = (await world.agents("alice", "bob")).map(alone.as);
    const { cursor } = await bob.ok("wait_for_mail", { timeout_seconds: 1 });

    const before = alone.cable.traffic().requests;
    const waiting = bob.ok("wait_for_mail", { after: cursor });
    await expect.poll(() => alone.relay.waiters.size).toBe(1);
    expect(alone.cable.traffic().requests - before).toBe(1);
    const { id } = await alice.send(bob);
    const woken = await waiting;
    expect(woken.messages).toMatchObject([{ id }]);

    await bob.ok("wait_for_mail", { after: woken.cursor, timeout_seconds: 1 });
    const between = await alice.send(bob);
    const next = bob.ok("wait_for_mail", { after: woken.cursor });
    alone.relay.wakeups.poll = async () => {};
    expect((await next).messages).toMatchObject([{ id: between.id }]);
    expect(said.join()).not.toContain("mail");
  });
});
