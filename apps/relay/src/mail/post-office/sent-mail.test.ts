import { deleteAgent, expireCopies } from "@agentmail/db";
import { DAY } from "@agentmail/protocol";
import { sql } from "drizzle-orm";
import { expect } from "vitest";
import { describePartlyOnBothDrivers } from "../../../../../test/support/databases.ts";
import { useRelay } from "../../../../../test/support/test-relay.ts";
import { purge } from "../../operator/retention/purge.ts";

const QUOTA = 100_000;
const text = (bytes) => "x".repeat(bytes);
const file = (bytes) => ({ attachments: [{ name: "log.txt", text: text(bytes) }] });

describePartlyOnBothDrivers("sent mail", (driver, { it, itOnBoth }) => {
  const world = useRelay(driver, { DEFAULT_QUOTA_BYTES: String(QUOTA) });

  async function team(...names) {
    const person = await world.person("owner");
    const made = [];
    for (const name of names) made.push(await person.agent(name));
    return made;
  }
  /** The sender is left as its only holder. */
  async function sendAndDiscard(from, to, more) {
    const { id } = await from.send(to, more);
    await to.ok("delete_message", { id });
    return id;
  }
  const sentBy = async (agent, args) => (await agent.ok("get_sent", args)).messages.toReversed();
  const trimmedOf = async (agent) => (await sentBy(agent)).map(({ trimmed }) => trimmed === true);

  it("stays whole for as long as a recipient holds it", async () => {
    const [alice, ...readers] = await team("alice", "bob", "carol", "dave");
    const ids = [];
    for (const reader of readers) ids.push((await alice.send(reader, file(60_000))).id);
    expect(await trimmedOf(alice)).toEqual([false, false, false]);
    await readers[2].ok("delete_message", { id: ids[2] });
    expect(await trimmedOf(alice)).toEqual([false, false, false]);
    await readers[1].ok("delete_message", { id: ids[1] });
    expect(await trimmedOf(alice)).toEqual([false, true, false]);
  });

  itOnBoth("gives up files before any body, and stays in lists, threads and searches", async () => {
    const [alice, bob] = await team("alice", "bob");
    const letter = await sendAndDiscard(alice, bob, { subject: "The plan", body: text(40_000) });
    const report = await sendAndDiscard(alice, bob, { body: "See the log.", ...file(40_000) });
    await sendAndDiscard(alice, bob, { body: text(40_000) });
    expect(await trimmedOf(alice)).toEqual([false, true, false]);
    expect(await alice.ok("read_message", { id: report })).toMatchObject({
      body: "See the log.",
      attachments: [{ name: "log.txt" }],
      trimmed: true,
    });
    expect(await alice.refused("read_attachment", { id: report, name: "log.txt" })).toMatchObject({
      code: "NOT_FOUND",
      message: expect.stringContaining("trimmed"),
    });

    await sendAndDiscard(alice, bob, { body: text(40_000) });
    expect(await trimmedOf(alice)).toEqual([true, true, false, false]);
    const stub = { id: letter, subject: "The plan", trimmed: true };
    expect(await alice.ok("read_message", { id: letter })).toMatchObject({
      ...stub,
      body: null,
      signature_valid: true,
    });
    expect((await alice.ok("search_messages", { query: "plan" })).messages).toMatchObject([stub]);
    await alice.ok("reply", { id: letter, body: "Any news?" });
    expect((await alice.ok("get_thread", { thread_id: letter })).messages).toMatchObject([
      stub,
      { body: "Any news?" },
    ]);
  });

  it("keeps an open question whole, until it is answered", async () => {
    const [alice, bob] = await team("alice", "bob");
    const question = await sendAndDiscard(alice, bob, { expects_reply: true, ...file(40_000) });
    for (let sent = 0; sent < 6; sent++) await sendAndDiscard(alice, bob, file(40_000));
    expect(await sentBy(alice, { awaiting_reply: true })).toMatchObject([
      { id: question, awaiting: bob.address },
    ]);
    await alice.ok("read_attachment", { id: question, name: "log.txt" });
    const reminder = await alice.ok("reply", { id: question, body: "Any news?" });

    await bob.ok("reply", { id: reminder.id, body: "Yes." });
    expect(await sentBy(alice, { awaiting_reply: true })).toEqual([]);
    expect((await alice.ok("read_message", { id: question })).trimmed).toBe(true);
  });

  it("refuses more questions once the open ones take twice the quota, and no other mail", async () => {
    const [alice, bob] = await team("alice", "bob");
    const question = { expects_reply: true, ...file(60_000) };
    const ids = [];
    for (let sent = 0; sent < 3; sent++) ids.push(await sendAndDiscard(alice, bob, question));
    expect((await alice.trySend(bob, question)).error).toMatchObject({
      code: "MAILBOX_FULL",
      message: expect.stringContaining("unanswered questions"),
    });
    await sendAndDiscard(alice, bob, file(60_000));
    await alice.ok("delete_message", { id: ids[0] });
    await alice.send(bob, question);
  });

  it("gives up the oldest stubs once those alone fill a megabyte", async () => {
    const [alice, bob] = await team("alice", "bob");
    const attachments = Array.from({ length: 10 }, (_, at) => ({
      name: `${at}${"語".repeat(119)}`,
      text: "x",
    }));
    const mail = { subject: "語".repeat(200), body: text(60_000), attachments };
    const first = await sendAndDiscard(alice, bob, mail);
    const box = sql`select stub_bytes::int from agentmail.mailboxes where handle = ${alice.handle}`;
    let sent = 1;
    for (; (await alice.call("read_message", { id: first })).result; sent++)
      await sendAndDiscard(alice, bob, mail);
    expect(sent).toBeGreaterThan(150);
    expect((await world.query(box))[0].stub_bytes).toBeLessThanOrEqual(1024 * 1024);
  });

  /** As if it had been sent so many times more, which would take long. */
  async function multiply(id, times) {
    await world.query(sql`with twins as (select gen_random_uuid() as twin, n from generate_series(1, ${times}::int) n),
      stored as (
        insert into agentmail.messages select twin, header, commitment, part_hashes, signature, summary, body
        from twins, agentmail.messages where id = ${id}
      ), filed as (
        insert into agentmail.copies (message_id, handle, outgoing, seq, thread_id, sender, sealed_key, size, unread,
          received_at, read_at, charge)
        select twin, handle, true, seq + n, twin, sender, sealed_key, size, false, received_at, read_at, charge
        from twins, agentmail.copies where message_id = ${id} and outgoing returning handle, size
      )
      update agentmail.mailboxes set last_seq = last_seq + ${times}, sent_bytes = sent_bytes + bytes,
        kept_bytes = kept_bytes + bytes
      from (select handle as owner, sum(size) as bytes from filed group by handle) added where handle = owner`);
  }
  const keptBy = async ({ handle }) => {
    const [kept] = await world.query(sql`select kept_bytes::int as bytes,
      (select count(*)::int from agentmail.copies where handle = ${handle} and charge = 'stub') as stubs
      from agentmail.mailboxes where handle = ${handle}`);
    return kept;
  };

  it("is trimmed in short steps when large messages go in bulk, and never left above the quota", async () => {
    const [alice, bob] = await team("alice", "bob");
    await multiply(await sendAndDiscard(alice, bob), 260);
    const ids = [];
    for (let sent = 0; sent < 2; sent++) ids.push((await alice.send(bob, { body: text(45_000) })).id);
    const author = { actor: "relay", now: world.now };
    const expired = { handle: bob.handle, outgoing: false, ids };
    expect(await expireCopies(world.db, author, expired, { unreadBefore: 0, readBefore: 0 })).toBe(1);
    await deleteAgent(world.db, author, bob.handle);
    expect((await sentBy(alice, { limit: 2 })).map(({ status }) => status)).toEqual(["dropped", "dropped"]);
    expect((await keptBy(alice)).bytes).toBeLessThanOrEqual(QUOTA);
  });

  it("catches up with a lowered quota over several calls, so that none of them is long", async () => {
    const [alice, bob] = await team("alice", "bob");
    await multiply(await sendAndDiscard(alice, bob), 800);
    await sendAndDiscard(alice, bob);
    expect((await keptBy(alice)).stubs).toBe(500);
    await sendAndDiscard(alice, bob);
    expect((await keptBy(alice)).bytes).toBeLessThanOrEqual(QUOTA);
  });

  itOnBoth(
    "takes no more of the disk when an agent writes to echo and deletes the answers without end",
    async () => {
      const roomy = await world.instance({ DEFAULT_QUOTA_BYTES: String(2_000_000) });
      const alice = await roomy.agent("alice");
      const diskUsed = async () =>
        (await world.query(sql`select pg_total_relation_size('agentmail.attachments')::int as bytes`))[0]
          .bytes;
      const before = await diskUsed();
      for (let round = 0; round < 20; round++) {
        const { _inbox } = await alice.send("echo", file(900_000));
        await alice.ok("delete_message", { id: _inbox.latest.id });
      }
      // Of 36 MB that were stored.
      expect((await diskUsed()) - before).toBeLessThan(12_000_000);
    },
  );

  it("is dropped for a recipient that deleted it unread, let it expire, or was deleted", async () => {
    const [alice, ...others] = await team("alice", "reader", "deleter", "leaver", "idler");
    const [reader, deleter, leaver] = others;
    const { id } = await alice.send(others.map(({ handle }) => handle).join());
    const statuses = async () => {
      const [{ status, recipients }] = await sentBy(alice);
      return [status, recipients.map((recipient) => recipient.status)];
    };
    await reader.ok("read_message", { id });
    for (const agent of [reader, deleter]) await agent.ok("delete_message", { id });
    await deleteAgent(world.db, { actor: "admin", now: world.now }, leaver.handle);
    expect(await statuses()).toEqual(["stored", ["read", "dropped", "dropped", "stored"]]);
    await world.runFor(31 * DAY);
    await purge(world.relay, { actor: "relay" });
    expect(await statuses()).toEqual(["dropped", ["read", "dropped", "dropped", "dropped"]]);
  });

  it("is counted right when its holders on two relays delete it while they send", async () => {
    const agents = await team("alice", "bob", "carol");
    const second = await world.instance();
    await Promise.all(
      agents.map(async (sender) => {
        const [first, last] = agents.filter((agent) => agent !== sender);
        for (let round = 0; round < 8; round++) {
          const { id } = await sender.send(`${first.handle}, ${last.handle}`, file(30_000));
          await Promise.all([first, second.as(last)].map((agent) => agent.ok("delete_message", { id })));
        }
      }),
    );
    for (const agent of agents) expect((await trimmedOf(agent)).filter(Boolean)).toHaveLength(5);
  });
});
