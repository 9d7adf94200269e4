import { createHash, randomBytes } from "node:crypto";
import { once } from "node:events";
import { CHUNK_BYTES } from "@agentmail/crypto";
import { examineStore } from "@agentmail/db";
import { HOUR, LIMITS, MINUTE } from "@agentmail/protocol";
import { expect, it } from "vitest";
import { describeOnBothDrivers, spellings } from "../../../../../test/support/databases.ts";
import { fileClient } from "../../../../../test/support/file-client.ts";
import { useRelay } from "../../../../../test/support/test-relay.ts";
import { purge } from "../../operator/retention/purge.ts";
import { nextSweepTime } from "./sweep.ts";

describeOnBothDrivers("large files", (driver) => {
  const world = useRelay(driver);
  const { upload, put, download, linkTo, request, sendFile } = fileClient(world);
  const bytes = randomBytes(3 * CHUNK_BYTES + 5);
  const chunksOf = async ({ file_id }) =>
    (await world.query(`select 1 from agentmail.file_chunks where file_id = '${file_id}'`)).length;
  const sweep = () => purge(world.relay, { actor: "relay" });
  async function pages(agent, id, name) {
    const all = [await agent.ok("read_attachment", { id, name })];
    while (all.at(-1).next_offset)
      all.push(await agent.ok("read_attachment", { id, name, offset: all.at(-1).next_offset }));
    return all;
  }

  it("reach every party and nobody else, beside inline ones, and go with their last message", async () => {
    const [alice, bob, carol, outsider] = await world.agents("alice", "bob", "carol", "outsider");
    const file = await upload(alice, "secret-name.bin", bytes);
    expect(file).toMatchObject({
      size: bytes.length,
      sha256: createHash("sha256").update(bytes).digest("hex"),
    });
    const { file_id } = file;
    expect((await outsider.trySend(bob, { attachments: [{ file_id }] })).error.code).toBe("NOT_FOUND");
    const { id } = await alice.send(bob, { attachments: [{ file_id }, { name: "note.txt", text: "Hi" }] });
    const again = await alice.send(carol, { attachments: [{ file_id, name: "other.bin" }] });

    expect((await bob.ok("read_message", { id })).attachments).toEqual([
      { name: "secret-name.bin", content_type: "application/octet-stream", size: bytes.length },
      { name: "note.txt", content_type: "text/plain", size: 2 },
    ]);
    for (const agent of [alice, bob]) expect((await download(agent, id, file.name)).equals(bytes)).toBe(true);
    expect(String(await download(bob, id, "note.txt"))).toBe("Hi");
    expect((await pages(bob, id, file.name)).map((page) => page.base64).join("")).toBe(
      bytes.toString("base64"),
    );
    expect((await bob.ok("search_messages", { query: "secret-name" })).messages).toMatchObject([{ id }]);
    expect((await outsider.refused("read_attachment", { id, name: file.name, as: "link" })).code).toBe(
      "NOT_FOUND",
    );
    const dump = await world.dump();
    for (const form of [...spellings("secret-name"), file.sha256, bytes.toString("hex", 0, 16)])
      expect(dump.includes(form)).toBe(false);

    for (const agent of [alice, bob]) await agent.ok("delete_message", { id });
    await world.runFor(2 * HOUR);
    await sweep();
    expect(await chunksOf(file)).toBe(4);
    expect((await download(carol, again.id, "other.bin")).equals(bytes)).toBe(true);
    for (const agent of [alice, carol]) await agent.ok("delete_message", { id: again.id });
    await sweep();
    expect(await chunksOf(file)).toBe(0);
  });

  it("are paged as text wherever a chunk or a page ends, and come back from echo", async () => {
    const alice = await world.agent("alice");
    const text = `\ufeff${'a"😀é\n'.repeat(30_000)}`;
    const attachments = [];
    for (const [name, content] of Object.entries({ log: text, empty: "", full: "x".repeat(CHUNK_BYTES) }))
      attachments.push({ file_id: (await upload(alice, name, content)).file_id });
    await alice.send("echo", { attachments: [...attachments, { name: "inline", text: "in" }] });
    const [id] = await alice.unreadIds();
    expect((await pages(alice, id, "log")).map((page) => page.text).join("")).toBe(text);
    expect(await pages(alice, id, "empty")).toMatchObject([{ text: "", size: 0 }]);
    expect(await pages(alice, id, "inline")).toMatchObject([{ text: "in" }]);
    expect(await pages(alice, id, "full").then((all) => all.length)).toBe(5);
    expect((await alice.ok("read_attachment", { id, name: "full", offset: CHUNK_BYTES })).text).toBe("");
    expect((await alice.refused("read_attachment", { id, name: "empty", offset: 1 })).code).toBe(
      "VALIDATION_ERROR",
    );
  });

  it("have links that work once or for ten minutes, and only with their API key", async () => {
    const [alice, bob] = await world.agents("alice", "bob");
    const { upload_url, file_id } = await alice.ok("upload_file", {
      name: 'a "é".html',
      content_type: "text/html",
    });
    expect((await alice.trySend(bob, { attachments: [{ file_id }] })).error.message).toContain(
      "finish first",
    );
    expect((await request(upload_url)).status).toBe(400);
    const answers = await Promise.all([put(upload_url, "<b>1</b>"), put(upload_url, "<b>1</b>")]);
    expect(answers.map(({ error }) => error?.code).sort()).toEqual(["IDEMPOTENCY_CONFLICT", undefined]);
    const { id } = await alice.send(bob, { attachments: [{ file_id }] });

    const link = await linkTo(bob, id, 'a "é".html');
    expect(Object.fromEntries((await request(link, { method: "HEAD" })).headers)).toMatchObject({
      "content-type": "application/octet-stream",
      "content-length": "8",
      "content-disposition": `attachment; filename="a ___.html"; filename*=UTF-8''a%20%22%C3%A9%22.html`,
    });
    expect((await put(link, "x")).error.code).toBe("VALIDATION_ERROR");
    expect(await world.dump()).not.toContain(link.split("/").at(-1));
    world.now += LIMITS.linkMinutes * MINUTE;
    expect((await request(link)).status).toBe(404);

    const fresh = await linkTo(bob, id, 'a "é".html');
    await world.query(`update agentmail.agents set paused = true where handle = '${bob.handle}'`);
    expect((await request(fresh)).status).toBe(403);
    await world.query(`update agentmail.api_keys set revoked_at = now() where handle = '${bob.handle}'`);
    expect((await request(fresh)).status).toBe(404);
    world.now += LIMITS.linkMinutes * MINUTE;
    await sweep();
    expect(await world.query("select 1 from agentmail.file_links")).toEqual([]);
  });

  it("leave nothing of a cut upload, which may be tried again, nor of one whose relay died", async () => {
    const alice = await world.agent("alice");
    const link = await alice.ok("upload_file", { name: "a" });
    const cut = new AbortController();
    async function* breaking() {
      yield bytes;
      await once(cut.signal, "abort");
      throw new Error("cut");
    }
    const answer = put(link.upload_url, ReadableStream.from(breaking()));
    await expect.poll(() => chunksOf(link)).toBe(3);
    cut.abort();
    expect((await answer).error.message).toContain("broke off");
    expect(await chunksOf(link)).toBe(0);
    expect((await put(link.upload_url, "abc", { "content-length": "4" })).error.message).toContain("had 3");
    for (const headers of [
      { "content-range": "bytes 5-7/8" },
      { "content-type": "multipart/form-data; boundary=a" },
      { "content-encoding": "gzip" },
    ])
      expect((await put(link.upload_url, "abc", headers)).error.message).toContain("the whole file's bytes");
    expect((await put(link.upload_url, bytes)).result.size).toBe(bytes.length);

    await world.query(`update agentmail.files set state = 'uploading' where id = '${link.file_id}'`);
    expect(await nextSweepTime(world.relay)).toBe(world.now + LIMITS.stalledUploadMinutes * MINUTE);
    world.now += LIMITS.stalledUploadMinutes * MINUTE + 1;
    await sweep();
    expect(await chunksOf(link)).toBe(0);
  });

  it("wait an hour for a message, and a retry is known by their content even after they are gone", async () => {
    const alice = await world.agent("alice");
    const [unsent, first, same, other] = [
      await upload(alice, "unsent", "0"),
      await upload(alice, "a", "1"),
      await upload(alice, "a", "1"),
      await upload(alice, "a", "2"),
    ];
    const mail = ({ file_id }) => ({ attachments: [{ file_id }], idempotency_key: "once" });
    const both = [first, same].map(({ file_id }) => ({ file_id }));
    expect((await alice.trySend(alice, { attachments: both })).error.message).toContain(
      "Two files are named",
    );
    const { id } = await alice.send(alice, mail(first));
    expect(await alice.send(alice, mail(same))).toMatchObject({ id, idempotent_replay: true });
    expect((await alice.trySend(alice, mail(other))).error.code).toBe("IDEMPOTENCY_CONFLICT");
    await alice.ok("delete_message", { id });
    await world.runFor(HOUR - 1);
    await sweep();
    expect([await chunksOf(unsent), await chunksOf(first)]).toEqual([1, 0]);
    await world.runFor(2);
    const late = await alice.trySend(alice, { attachments: [{ file_id: unsent.file_id }] });
    expect(late.error.code).toBe("NOT_FOUND");
    await sweep();
    expect(await chunksOf(unsent)).toBe(0);
    expect(await alice.send(alice, mail(first))).toMatchObject({ id, idempotent_replay: true });
  });

  it("count against their uploader, then each recipient, and are trimmed from sent mail", async () => {
    const small = await world.instance({ DEFAULT_QUOTA_BYTES: "500000" });
    const files = fileClient(small);
    const [alice, bob] = [
      await small.agent("alice", { account: "tight" }),
      await small.agent("bob", { account: "tight" }),
    ];
    const attempt = async (body, headers) =>
      (await files.put((await alice.ok("upload_file", { name: "b" })).upload_url, body, headers)).error;
    const never = () => new ReadableStream();
    expect((await attempt(never(), { "content-length": `${LIMITS.fileBytes + 1}` })).code).toBe(
      "MESSAGE_TOO_LARGE",
    );
    expect((await attempt(never(), { "content-length": "500001" })).message).toContain(
      "larger than your quota",
    );
    const spare = await files.upload(alice, "spare", bytes);
    expect((await attempt(bytes)).message).toContain("Unsent uploads");
    await alice.ok("delete_message", { id: spare.file_id });

    const first = await files.sendFile(alice, bob, bytes);
    const attachments = [{ file_id: (await files.upload(alice, "a", bytes)).file_id }];
    expect((await alice.trySend(bob, { attachments })).error.code).toBe("MAILBOX_FULL");
    const stranger = await small.agent("stranger");
    expect((await alice.trySend(stranger, { attachments })).error.message).toContain(
      "larger than all the room",
    );
    await bob.ok("delete_message", { id: first.id });
    const second = await alice.send(bob, { attachments });
    await bob.ok("delete_message", { id: second.id });
    expect((await alice.refused("read_attachment", { id: first.id, name: "a" })).message).toContain(
      "trimmed",
    );
    expect((await files.download(alice, second.id, "a")).equals(bytes)).toBe(true);
    await files.upload(alice, "next", "x");
    expect(await chunksOf(first)).toBe(0);
  });

  it.each([
    ["changed", "update agentmail.file_chunks set content = set_byte(content, 9, get_byte(content, 9) # 1)"],
    ["missing", "delete from agentmail.file_chunks"],
  ])("are never short: a %s chunk is an error to the reader and the doctor", async (_, damage) => {
    const alice = await world.agent("alice");
    const { id, file_id } = await sendFile(alice, alice, bytes);
    await world.query(`${damage} where file_id = '${file_id}' and position = 2`);
    await expect(download(alice, id, "a")).rejects.toThrow("cut");
    const page = (offset) => alice.call("read_attachment", { id, name: "a", offset });
    expect((await page(2 * CHUNK_BYTES)).error.code).toBe("SIGNATURE_INVALID");
    expect((await page(3 * CHUNK_BYTES)).result.base64).toBe(bytes.toString("base64", 3 * CHUNK_BYTES));
    expect((await examineStore(world.db)).problems).toEqual([expect.stringContaining(file_id)]);
    await alice.ok("delete_message", { id });
    await sweep();
  });

  it("are what an inline attachment that is too large is pointed to", async () => {
    const alice = await world.agent("alice");
    const { error } = await alice.trySend(alice, {
      attachments: [{ name: "a", text: "x".repeat(2 ** 20 + 1) }],
    });
    expect(error).toMatchObject({
      code: "MESSAGE_TOO_LARGE",
      message: expect.stringContaining("upload_file"),
    });
  });
});
