import { expireCopies, findExpiredCopies, removeInstance } from "@agentmail/db";
import { DAY } from "@agentmail/protocol";
import { sql } from "drizzle-orm";
import { beforeEach, expect, it, onTestFinished, vi } from "vitest";
import { describeOnBothDrivers } from "../../../../../test/support/databases.ts";
import { useRelay } from "../../../../../test/support/test-relay.ts";
import { startHousekeeping } from "../../node/housekeeping.ts";
import { announceInstance } from "../instances.ts";
import { purge } from "./purge.ts";

describeOnBothDrivers("retention", (driver) => {
  const world = useRelay(driver);
  const storedIds = async () =>
    (await world.query(sql`select id from agentmail.messages`)).map(({ id }) => id);
  const inboxOf = async (agent) =>
    (await agent.ok("check_inbox", { unread_only: false })).messages.map(({ id }) => id);
  const purgeAfter = async (ms, relay = world.relay) => {
    await world.runFor(ms);
    return purge(relay, { actor: "relay" });
  };
  const purgeAfterJump = (ms) => {
    world.now += ms;
    return purge(world.relay, { actor: "relay" });
  };

  beforeEach(async () => {
    await purgeAfter(100 * DAY);
  });

  it("keeps unread mail 30 days from arrival, and read mail 60 from reading", async () => {
    const [alice, bob] = await world.agents("alice", "bob");
    const unread = (await alice.send(bob)).id;
    const read = (await alice.send(bob)).id;
    world.now += 20 * DAY;
    await bob.ok("read_message", { id: read });

    expect(await purgeAfter(10 * DAY)).toEqual({ expired_copies: 0, erased_messages: 0 });
    expect(await purgeAfter(1)).toEqual({ expired_copies: 1, erased_messages: 0 });
    expect(await inboxOf(bob)).toEqual([read]);
    expect((await alice.ok("read_message", { id: unread })).body).toBe("A body");

    expect(await purgeAfter(50 * DAY - 1)).toEqual({ expired_copies: 2, erased_messages: 1 });
    expect(await storedIds()).toEqual([read]);
    expect((await bob.ok("read_message", { id: read })).body).toBe("A body");
    await purgeAfter(1);
    expect(await world.dump()).not.toMatch(/^(messages|copies) /m);
  });

  it("erases a deleted copy's key, keeps its receipt, and erases the message with its last copy", async () => {
    const [alice, bob] = await world.agents("alice", "bob");
    const { id } = await alice.send(bob);
    await bob.ok("read_message", { id });
    await bob.ok("delete_message", { id });
    await purgeAfter(0);
    expect(await world.query(sql`select handle from agentmail.copies where sealed_key is not null`)).toEqual([
      { handle: alice.handle },
    ]);
    expect((await alice.ok("get_sent")).messages).toMatchObject([{ id, status: "read" }]);
    await alice.ok("delete_message", { id });
    await purgeAfter(0);
    expect(await storedIds()).toEqual([]);
  });

  it("spares mail that is read after the purge has found it", async () => {
    const [alice, bob] = await world.agents("alice", "bob");
    const { id } = await alice.send(bob);
    world.now += 31 * DAY;
    const cutoffs = { unreadBefore: world.now - 30 * DAY, readBefore: world.now - 60 * DAY };
    const [found] = await findExpiredCopies(world.db, cutoffs, 10);
    await bob.ok("read_message", { id });
    expect(await expireCopies(world.db, { actor: "relay", now: world.now }, found, cutoffs)).toBe(0);
    expect(await inboxOf(bob)).toEqual([id]);
  });

  it("applies a shorter retention to stored mail a day later, over many batches and from two relays at once", async () => {
    const [alice, ...readers] = await world.agents("alice", ...Array.from({ length: 20 }, () => "reader"));
    for (let round = 0; round < 25; round++) await alice.send(readers.map(({ handle }) => handle).join());
    const { relay } = await world.instance({ UNREAD_TTL_DAYS: "1", READ_TTL_DAYS: "1" });
    expect(await purgeAfter(2 * DAY, relay)).toMatchObject({
      expired_copies: 0,
      warning: expect.stringContaining("applies from"),
    });
    await world.runFor(DAY);
    const [first, second] = await Promise.all([purgeAfter(0, relay), purgeAfter(0, relay)]);
    expect(first.expired_copies + second.expired_copies).toBe(25 * 21);
    expect(await storedIds()).toEqual([]);
  });

  it("keeps the longer retention while a relay that has it runs, unless the operator asks the only one", async () => {
    const [alice, bob] = await world.agents("alice", "bob");
    const { id } = await alice.send(bob);
    const { relay: hasty } = await world.instance({ UNREAD_TTL_DAYS: "1" });
    for (let turn = 0; turn < 8; turn++) await purgeAfter(DAY / 2, turn % 2 ? hasty : world.relay);
    await announceInstance(world.relay);
    await purge(hasty, { actor: "admin" });
    expect(await inboxOf(bob)).toEqual([id]);

    await removeInstance(world.db, world.relay.instanceId);
    expect(await purge(hasty, { actor: "admin" })).toEqual({ expired_copies: 1, erased_messages: 0 });
  });

  it("keeps the longer of each time when two relays each have one that is shorter", async () => {
    const [alice, bob] = await world.agents("alice", "bob");
    const { id } = await alice.send(bob);
    const { relay: other } = await world.instance({ UNREAD_TTL_DAYS: "1", READ_TTL_DAYS: "90" });
    for (let turn = 0; turn < 24; turn++) await purgeAfter(DAY / 4, turn % 2 ? other : world.relay);
    expect(await inboxOf(bob)).toEqual([id]);
    // The next test starts from the usual times.
    await purge(world.relay, { actor: "admin" });
  });

  it("leaves agents a day to read after a long gap, and again if the relay stopped before it was up", async () => {
    const [alice, bob] = await world.agents("alice", "bob");
    const [seen, ignored] = [(await alice.send(bob)).id, (await alice.send(bob)).id];
    const paused = { expired_copies: 0, warning: expect.stringContaining("Nothing expires until") };
    expect(await purgeAfterJump(35 * DAY)).toMatchObject(paused);
    expect(await purgeAfterJump(10 * DAY)).toMatchObject(paused);
    expect(await purgeAfterJump(DAY - 1)).toMatchObject(paused);
    expect(await inboxOf(bob)).toEqual([ignored, seen]);
    await bob.ok("read_message", { id: seen });
    expect(await purgeAfterJump(1)).toEqual({ expired_copies: 1, erased_messages: 0 });
    expect(await inboxOf(bob)).toEqual([seen]);
  });

  it("loses nothing to starts a year ahead, and goes on as usual once the clock is corrected", async () => {
    const person = await world.person("owner");
    const [alice, bob] = [await person.agent("alice"), await person.agent("bob")];
    const { id } = await alice.send(bob, { idempotency_key: "once" });
    for (const _ of [1, 2]) {
      await purgeAfterJump(365 * DAY);
      expect(await purgeAfterJump(-363 * DAY)).toEqual({ expired_copies: 0, erased_messages: 0 });
    }
    expect(await alice.send(bob, { idempotency_key: "once" })).toMatchObject({ id, idempotent_replay: true });
    await person.ok("GET", "/agents");
    expect(await inboxOf(bob)).toEqual([id]);
    expect((await purgeAfter(27 * DAY)).expired_copies).toBe(1);
  });

  // The embedded database has no clock of its own.
  it.runIf(driver === "postgres")("expires nothing while the two clocks differ", async () => {
    const [alice, bob] = await world.agents("alice", "bob");
    await alice.send(bob);
    const machine = vi.spyOn(Date, "now").mockReturnValue(Date.now() + DAY);
    onTestFinished(() => machine.mockRestore());
    expect(await purgeAfter(31 * DAY)).toMatchObject({
      expired_copies: 0,
      warning: expect.stringContaining("24 hours"),
    });
    machine.mockRestore();
    expect((await purgeAfter(0)).expired_copies).toBe(1);
  });

  it("gives way to requests between small batches", async () => {
    const [alice, bob] = await world.agents("alice", "bob");
    for (let sent = 0; sent < 60; sent++) await alice.send(bob);
    const seen = new Set();
    const pause = async () => void seen.add((await bob.ok("whois"))._inbox?.unread ?? 0);
    await purgeAfter(31 * DAY, { ...world.relay, pause });
    expect([...seen]).toEqual([35, 10, 0]);
  });

  it("runs by itself, again and again", async () => {
    const [alice, bob] = await world.agents("alice", "bob");
    onTestFinished(startHousekeeping(world.relay, world.connection, 20));
    for (const _ of [1, 2]) {
      const { id } = await alice.send(bob);
      expect(await storedIds()).toEqual([id]);
      await world.runFor(61 * DAY);
      await expect.poll(storedIds).toEqual([]);
    }
  });
});
