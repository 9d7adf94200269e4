import { randomUUID } from "node:crypto";
import { sql } from "drizzle-orm";
import { describe, expect, it } from "vitest";
import { quickestDriver } from "../../../../../test/support/databases.ts";
import { useRelay } from "../../../../../test/support/test-relay.ts";

const flip = (column) =>
  sql.raw(
    `${column} = set_byte(${column}, length(${column}) - 1, get_byte(${column}, length(${column}) - 1) # 1)`,
  );
const MESSAGE_FIELDS = ["header", "commitment", "part_hashes", "signature", "summary", "body"];

describe("someone who can write to the database", () => {
  const world = useRelay(quickestDriver());
  world.tampered = true;
  const setMessage = (id, change) =>
    world.query(sql`update agentmail.messages set ${change} where id = ${id}`);
  const setCopy = (id, change) =>
    world.query(sql`update agentmail.copies set ${change} where message_id = ${id} and not outgoing`);

  async function twoMessages() {
    const [alice, bob] = await world.agents("alice", "bob");
    const intact = (await alice.send(bob, { subject: "intact", body: "intact" })).id;
    const id = (await alice.send(bob, { subject: "target", body: "target" })).id;
    return { alice, bob, intact, id };
  }

  async function expectRefusal(reader, id) {
    for (const [tool, args] of [
      ["read_message", { id }],
      ["reply", { id, body: "b" }],
    ]) {
      expect((await reader.refused(tool, args)).code).toBe("SIGNATURE_INVALID");
    }
  }

  it("has each column of a message covered below", async () => {
    const columns = await world.query(
      sql`select column_name from information_schema.columns where table_schema = 'agentmail' and table_name = 'messages'`,
    );
    expect(columns.map((column) => column.column_name).sort()).toEqual(
      ["id", "trimmed", ...MESSAGE_FIELDS].sort(),
    );
  });

  it.each(MESSAGE_FIELDS)("cannot alter or empty the %s", async (column) => {
    for (const change of [flip(column), sql.raw(`${column} = ''`)]) {
      const { alice, bob, intact, id } = await twoMessages();
      await setMessage(id, change);
      await expectRefusal(bob, id);
      await expectRefusal(alice, id);
      expect(await bob.unreadIds()).toEqual([intact]);
      expect((await bob.ok("get_thread", { thread_id: id })).messages).toMatchObject([
        { id, error: "SIGNATURE_INVALID", signature_valid: false, from: null, subject: null, body: null },
      ]);
    }
  });

  it("cannot pass received mail off as trimmed", async () => {
    const { bob, id } = await twoMessages();
    await setMessage(id, sql`trimmed = 'body'`);
    const message = await bob.ok("read_message", { id });
    expect([message.body, message.trimmed]).toEqual(["target", undefined]);
    await setMessage(id, sql`body = ''`);
    await expectRefusal(bob, id);
  });

  it.each([
    ["the sealed key", flip("sealed_key")],
    ["an empty sealed key", sql`sealed_key = null`],
    ["the sender", sql`sender = 'echo'`],
    ["the thread", sql`thread_id = ${randomUUID()}`],
  ])("cannot alter a copy: %s", async (_, change) => {
    const { bob, id } = await twoMessages();
    await setCopy(id, change);
    await expectRefusal(bob, id);
  });

  it("cannot pass received mail off as sent", async () => {
    const { bob, id } = await twoMessages();
    await setCopy(id, sql`outgoing = true, unread = false`);
    await expectRefusal(bob, id);
    expect((await bob.ok("get_sent")).messages).toMatchObject([
      { error: "SIGNATURE_INVALID", subject: null, to: null },
    ]);
  });

  it("cannot move mail to another thread, by its column or in its header", async () => {
    for (const inHeaderToo of [false, true]) {
      const { bob, intact, id } = await twoMessages();
      await setCopy(id, sql`thread_id = ${intact}`);
      if (inHeaderToo)
        await setMessage(id, sql`header = overlay(header placing uuid_send(${intact}) from 35)`);
      expect((await bob.ok("get_thread", { thread_id: intact })).messages).toMatchObject([
        { id: intact, body: "intact" },
        { id, error: "SIGNATURE_INVALID", body: null, subject: null },
      ]);
    }
  });

  it("cannot hand mail to an agent that it does not name, even a locked one", async () => {
    const { id } = await twoMessages();
    const carol = await world.agent("carol", { passphrase: "a passphrase" });
    await setCopy(id, sql`handle = ${carol.handle}`);
    expect((await carol.ok("check_inbox")).messages).toMatchObject([
      { error: "SIGNATURE_INVALID", from: null },
    ]);
  });

  it("has a list mark the row and go on, after which it is not unread and has no receipt", async () => {
    const { alice, bob, intact, id } = await twoMessages();
    await setCopy(id, flip("sealed_key"));
    expect((await bob.ok("whois"))._inbox.unread).toBe(2);
    expect((await bob.ok("check_inbox")).messages).toMatchObject([
      { id, error: "SIGNATURE_INVALID", from: null, thread_id: null, subject: null },
      { id: intact, subject: "intact" },
    ]);
    expect((await bob.ok("whois"))._inbox).toMatchObject({ unread: 1, latest: { id: intact } });
    expect((await alice.ok("get_sent")).messages[0]).toMatchObject({ id, read_at: null });
    expect(await bob.ok("delete_message", { id })).toMatchObject({ deleted: true });
  });
});
