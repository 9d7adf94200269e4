import { randomBytes } from "node:crypto";
import { request } from "node:http";
import { connectToPostgres } from "@agentmail/db/postgres";
import { expect, it } from "vitest";
import { query } from "../support/databases.ts";

const bytes = randomBytes(1_500_000);

function helpers(box) {
  const follow = (url, init) => box.request(new URL(url).pathname, init);
  async function roomyAgent(name) {
    const agent = await box.agent(name, "filers");
    await (await box.person()).ok("PUT", `/relay/agents/${agent.handle}/limits`, { quota_bytes: 4_000_000 });
    return agent;
  }
  async function sendFile(from, to, body) {
    const { upload_url, file_id } = await from.call("upload_file", { name: "a.bin" });
    expect((await follow(upload_url, { method: "PUT", body, duplex: "half" })).status).toBe(200);
    const { id } = await from.send(to, { attachments: [{ file_id }] });
    const { download_url } = await to.call("read_attachment", { id, name: "a.bin", as: "link" });
    return { id, file_id, upload_url, download_url };
  }
  return { follow, roomyAgent, sendFile };
}

export function fileCases(box) {
  const { follow, roomyAgent, sendFile } = helpers(box);

  it("carries a large file by links, of a declared length or not, and logs neither link", async () => {
    const [alice, bob] = [await roomyAgent("alice"), await roomyAgent("bob")];
    for (const body of [bytes, new Blob([bytes]).stream()]) {
      const { upload_url, download_url } = await sendFile(alice, bob, body);
      const response = await follow(download_url);
      expect(response.headers.get("content-length")).toBe(String(bytes.length));
      expect(bytes.equals(Buffer.from(await response.arrayBuffer()))).toBe(true);
      for (const url of [upload_url, download_url]) expect(box.log()).not.toContain(url.split("/").at(-1));
    }
  });

  it("says why a file does not fit", async () => {
    const { upload_url } = await (await box.agent("alice")).call("upload_file", { name: "a" });
    const { error } = await (
      await follow(upload_url, { method: "PUT", body: bytes.subarray(0, 200_000) })
    ).json();
    expect(error).toMatchObject({ code: "MAILBOX_FULL", message: expect.stringContaining("100000") });
  });
}

/** These look into Postgres. */
export function storedFileCases(box) {
  const { follow, roomyAgent, sendFile } = helpers(box);
  async function inDatabase(statement) {
    const { db, close } = connectToPostgres(box.cable.url);
    return query(db, statement).finally(close);
  }

  it("keeps nothing of an upload whose connection is cut", async () => {
    const { upload_url, file_id } = await (await roomyAgent("alice")).call("upload_file", { name: "a" });
    const sizes = async () =>
      (await inDatabase(`select size from agentmail.files where id = '${file_id}'`)).map(
        ({ size }) => size > 0,
      );
    const sending = request(box.urls[0] + new URL(upload_url).pathname, { method: "PUT" });
    sending.on("error", () => {}).write(bytes);
    await expect.poll(sizes, { timeout: 10_000 }).toEqual([true]);
    sending.destroy();
    await expect.poll(sizes, { timeout: 30_000 }).toEqual([]);
  });

  it("breaks off a download that lacks a chunk", async () => {
    const alice = await roomyAgent("alice");
    const { file_id, download_url } = await sendFile(alice, alice, bytes);
    const move = (from, to) =>
      inDatabase(
        `update agentmail.file_chunks set position = ${to} where file_id = '${file_id}' and position = ${from}`,
      );
    await move(9, 99);
    const reading = follow(download_url).then((response) => response.arrayBuffer());
    await expect(reading.finally(() => move(99, 9))).rejects.toThrow(/terminated|fetch failed/);
  });
}
