import { randomUUID } from "node:crypto";
import { DAY } from "@agentmail/protocol";
import { sql } from "drizzle-orm";
import { expect, it } from "vitest";
import { describeOnPostgres } from "../../../../../test/support/databases.ts";
import { useRelay } from "../../../../../test/support/test-relay.ts";
import { purge } from "../../operator/retention/purge.ts";
import { MailboxQueue } from "../../platform/queues/mailbox-queue.ts";

describeOnPostgres("concurrent writers", () => {
  const world = useRelay("postgres");

  /** Holds a mailbox's row lock while `meanwhile` runs. */
  const whileLocked = (agent, meanwhile) =>
    world.db.transaction(async (tx) => {
      await tx.execute(sql`select from agentmail.mailboxes where handle = ${agent.handle} for update`);
      return meanwhile();
    });
  const waitingForLocks = async () =>
    (
      await world.query(
        sql`select from pg_stat_activity where datname = current_database() and wait_event_type = 'Lock'`,
      )
    ).length;

  it("never deadlock, whatever the order of recipients, while deletes and purges run", async () => {
    const agents = await world.agents("ann", "ben", "cat", "dan");
    // A relay each, so that they meet in the database and not in one process's queue.
    const sent = await Promise.all(
      agents.map(async (agent, at) => {
        const own = await world.instance();
        const others = [1, 2, 3].map((step) => agents[(at + step) % 4].handle);
        const ids = [];
        for (let round = 0; round < 25; round++) {
          const { id } = await own.as(agent).send((round % 2 ? others : others.toReversed()).join());
          await own.as(agent).ok("delete_message", { id });
          await purge(own.relay, { actor: "relay" });
          ids.push(id);
        }
        return ids;
      }),
    );
    expect(new Set(sent.flat()).size).toBe(100);
    for (const agent of agents) expect((await agent.ok("whois"))._inbox.unread).toBe(75);
  });

  it("share commits, and each gets its own outcome", async () => {
    const [ann, ben, cat, dan, eve] = await world.agents("ann", "ben", "cat", "dan", "eve");
    // With their keyrings loaded, all four pass each stage together.
    for (const sender of [ann, ben, cat, dan]) await sender.ok("check_inbox");
    const replies = await Promise.all([
      ann.trySend(ben, { cc: "echo", body: "ann" }),
      ben.trySend(ann, { body: "ben" }),
      cat.trySend(cat, { thread_id: randomUUID() }),
      dan.trySend(`${eve.handle}, ${dan.handle}`, { body: "dan" }),
    ]);
    expect(replies.map(({ error }) => error?.code)).toEqual([undefined, undefined, "NOT_FOUND", undefined]);
    const [fromAnn, fromBen, , fromDan] = replies.map(({ result }) => result?.id);
    const commits = sql`select distinct xmin::text from agentmail.messages where id in (${fromAnn}, ${fromBen}, ${fromDan})`;
    expect(await world.query(commits)).toHaveLength(1);
    for (const [reader, id, body] of [
      [ben, fromAnn, "ann"],
      [ann, fromBen, "ben"],
      [eve, fromDan, "dan"],
      [dan, fromDan, "dan"],
    ]) {
      expect((await reader.ok("read_message", { id })).body).toBe(body);
    }
  });

  it("share a commit into one mailbox, numbered in order, and fill it no further than one by one", async () => {
    const person = await world.person("team");
    const [hub, ...senders] = await Promise.all(
      ["hub", "a1", "a2", "a3", "a4"].map((name) => person.agent(name)),
    );
    const together = (body) => Promise.all(senders.map((sender) => sender.trySend(hub, { body })));
    await together("to warm the caches");
    const ids = (await together("short")).map(({ result }) => result.id);
    const copies = await world.query(sql`select xmin::text, seq::int from agentmail.copies
      where handle = ${hub.handle} and message_id in ${ids} order by seq`);
    expect(copies).toEqual([5, 6, 7, 8].map((seq) => ({ seq, xmin: copies[0].xmin })));

    await world.query(
      sql`update agentmail.mailboxes set quota_bytes = received_bytes + 25000 where handle = ${hub.handle}`,
    );
    const outcomes = (await together("x".repeat(10_000))).map(
      ({ result, error }) => result?.status ?? error.code,
    );
    expect(outcomes.toSorted()).toEqual(["MAILBOX_FULL", "MAILBOX_FULL", "stored", "stored"]);
  });

  it("leave the pool to others while they queue for one mailbox", async () => {
    const [busy, quiet] = await world.agents("busy", "quiet");
    const senders = await world.agents(...Array.from({ length: 20 }, () => "sender"));
    const { queued } = await whileLocked(busy, async () => {
      const queued = Promise.all(senders.map((sender) => sender.send(busy)));
      await expect.poll(waitingForLocks).toBe(2);
      await quiet.send("echo");
      expect(await waitingForLocks()).toBe(2);
      return { queued };
    });
    await queued;
    expect(await busy.unreadIds()).toHaveLength(20);
  });

  it("take their locks in the order of the handles", async () => {
    const [middle, ...others] = await world.agents("mid", "zed", "yan", "xia", "abe", "bea", "cyd");
    const { sending } = await whileLocked(middle, async () => {
      const sending = others[0].send([middle, ...others.slice(1)].map(({ handle }) => handle).join());
      await expect.poll(waitingForLocks).toBe(1);
      const free = await world.query(sql`select handle from agentmail.mailboxes
        where handle in ${others.map(({ handle }) => handle)} order by handle for update skip locked`);
      expect(free.map(({ handle }) => handle.slice(0, 3))).toEqual(["xia", "yan", "zed"]);
      return { sending };
    });
    await sending;
  });

  it("let the purge past a stuck mailbox that holds the oldest mail", async () => {
    const [alice, stuck, bob] = await world.agents("alice", "stuck", "bob");
    await Promise.all(Array.from({ length: 200 }, () => alice.send(stuck)));
    world.now += 1;
    await alice.send(bob);
    await world.runFor(31 * DAY);
    await whileLocked(stuck, () => purge(world.relay, { actor: "relay" }));
    expect(await bob.unreadIds()).toEqual([]);
    expect(world.logLines.splice(0)[0]).toContain("purge.mailbox_skipped");
  });

  it("give up on a lock that is never released, and store nothing", async () => {
    const [alice, stuck] = await world.agents("alice", "stuck");
    const before = await world.dump();
    const { error } = await whileLocked(stuck, () => alice.trySend(stuck));
    expect(error).toMatchObject({ code: "UNAVAILABLE", retry_after: expect.any(Number) });
    expect(await world.dump()).toBe(before);
    expect(world.logLines.splice(0)).toEqual([expect.stringContaining('"code":"55P03"')]);
  });
});

it("a writer that times out in the queue never runs, and frees its other mailboxes", async () => {
  const queue = new MailboxQueue(1);
  const releases = [];
  const holders = [1, 2].map(() =>
    queue.run(["busy"], () => new Promise((resolve) => releases.push(resolve))),
  );
  let ran = 0;
  const write = async () => ++ran;
  for (const _ of [1, 2])
    await expect(queue.run(["alice", "busy"], write)).rejects.toMatchObject({ code: "UNAVAILABLE" });
  expect(await queue.run(["alice"], write)).toBe(1);
  for (const release of releases) release();
  await Promise.all(holders);
  expect(await queue.run(["busy"], write)).toBe(2);
});
