import { randomBytes } from "node:crypto";
import { sql } from "drizzle-orm";
import { describe, expect, it } from "vitest";
import { quickestDriver, spellings } from "../../../../../test/support/databases.ts";
import { useRelay } from "../../../../../test/support/test-relay.ts";
import { purge } from "../../operator/retention/purge.ts";

const MIB = 1024 * 1024;

async function pieces(agent, id, name) {
  const all = [await agent.ok("read_attachment", { id, name })];
  while (all.at(-1).next_offset)
    all.push(await agent.ok("read_attachment", { id, name, offset: all.at(-1).next_offset }));
  return all;
}

describe("attachments", () => {
  const world = useRelay(quickestDriver());

  it("carry text and bytes exactly, in pieces, for every party and nobody else", async () => {
    const [alice, bob, outsider] = await world.agents("alice", "bob", "outsider");
    const text = `\ufeffsecret-text "😀"\r\n\0`.repeat(4_000);
    const bytes = randomBytes(MIB - Buffer.byteLength(text));
    const attachments = [
      { name: "Übersicht secret-name.md", content_type: "text/markdown", text },
      { name: "data.bin", base64: bytes.toString("base64") },
      { name: "empty", text: "" },
    ];
    const { id } = await alice.send(bob, { attachments });
    expect(
      (await pieces(bob, id, "u\u0308bersicht secret-name.MD")).map((piece) => piece.text).join(""),
    ).toBe(text);
    const decoded = (await pieces(alice, id, "data.bin")).map((piece) => Buffer.from(piece.base64, "base64"));
    expect(Buffer.concat(decoded).equals(bytes)).toBe(true);
    expect(await bob.ok("read_attachment", { id, name: "empty" })).toMatchObject({ text: "", size: 0 });
    expect(await bob.unreadIds()).toEqual([id]);
    expect((await bob.ok("read_message", { id })).attachments).toEqual([
      { name: attachments[0].name, content_type: "text/markdown", size: Buffer.byteLength(text) },
      { name: "data.bin", content_type: "application/octet-stream", size: bytes.length },
      { name: "empty", content_type: "text/plain", size: 0 },
    ]);

    expect((await outsider.refused("read_attachment", { id, name: "empty" })).code).toBe("NOT_FOUND");
    expect((await bob.refused("read_attachment", { id, name: "other" })).message).toContain('"other"');
    expect((await bob.refused("read_attachment", { id, name: "empty", offset: 1 })).code).toBe(
      "VALIDATION_ERROR",
    );
    const dump = await world.dump();
    for (const form of ["secret-text", "secret-name"].flatMap(spellings))
      expect(dump.includes(form)).toBe(false);

    for (const agent of [alice, bob]) await agent.ok("delete_message", { id });
    expect((await bob.refused("read_attachment", { id, name: "empty" })).code).toBe("NOT_FOUND");
    await purge(world.relay, { actor: "relay" });
    expect(await world.query(sql`select 1 from agentmail.attachments where message_id = ${id}`)).toEqual([]);
  });

  it("come back from echo, as text only where that is their exact bytes", async () => {
    const alice = await world.agent("alice");
    const csv = (name, bytes) => ({ name, content_type: "text/csv", base64: bytes.toString("base64") });
    const files = [
      csv("utf8", Buffer.from("é;1")),
      csv("latin1", Buffer.from("é;1", "latin1")),
      csv("utf16", Buffer.from("a;1", "utf16le")),
    ];
    await alice.send("echo", { attachments: files });
    const [id] = await alice.unreadIds();
    expect(await alice.ok("read_attachment", { id, name: "utf8" })).toMatchObject({ text: "é;1" });
    for (const file of files.slice(1))
      expect(await alice.ok("read_attachment", { id, name: file.name })).toMatchObject(file);
  });

  const file = (more) => ({ name: "a", text: "x", ...more });
  it("count against the quota, and are part of what a retry must repeat", async () => {
    const small = await world.instance({ DEFAULT_QUOTA_BYTES: "30000" });
    const alice = await small.agent("alice");
    const mail = (text) => ({ attachments: [file({ text })], idempotency_key: "once" });
    expect((await alice.trySend(alice, mail("x".repeat(30_000)))).error.code).toBe("MAILBOX_FULL");
    const { id } = await alice.send(alice, mail("x"));
    expect(await alice.send(alice, mail("x"))).toMatchObject({ id, idempotent_replay: true });
    expect((await alice.trySend(alice, mail("y"))).error.code).toBe("IDEMPOTENCY_CONFLICT");
  });

  it("are not shown once swapped or removed", async () => {
    const alice = await world.agent("alice");
    const { id } = await alice.send(alice, { attachments: [file(), file({ name: "b" })] });
    await world.query(sql`delete from agentmail.attachments where message_id = ${id} and position = 0`);
    await world.query(sql`update agentmail.attachments set position = 0 where message_id = ${id}`);
    for (const name of ["a", "b"])
      expect((await alice.refused("read_attachment", { id, name })).code).toBe("SIGNATURE_INVALID");
    // The check of the store would report the missing part.
    await world.query(sql`insert into agentmail.attachments values (${id}, 1, '')`);
  });
});
