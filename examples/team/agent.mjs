// What every member of the team has: a connection through the official MCP client, and a few habits.
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";

export const RELAY = process.env.AGENTMAIL_URL ?? "http://localhost:7725";

async function keyOf(folder, name) {
  const path = join(folder, `${name}.json`);
  try {
    return JSON.parse(await readFile(path, "utf8")).api_key;
  } catch {
    throw new Error(`${path} holds no key. Make it with: agentmail agents create ${name} --json > ${path}`);
  }
}

export async function connect(folder, name) {
  const client = new Client({ name: "team-example", version: "1.0.0" });
  const requestInit = { headers: { Authorization: `Bearer ${await keyOf(folder, name)}` } };
  await client.connect(new StreamableHTTPClientTransport(new URL("/mcp", RELAY), { requestInit }));

  /** The tool's result, with the picture that came beside it, if any. */
  async function call(tool, args = {}) {
    const { content } = await client.callTool({ name: tool, arguments: args });
    const { result, error } = JSON.parse(content.find(({ type }) => type === "text").text);
    if (error)
      throw Object.assign(new Error(`${name}: ${error.code}: ${error.message}`), { code: error.code });
    return { ...result, image: content.find(({ type }) => type === "image") };
  }

  /** Each message that arrives after `cursor`, once. A time-out is an empty result, so it asks again. */
  async function* incoming(cursor) {
    for (let after = cursor; ; ) {
      const page = await call("wait_for_mail", { after });
      after = page.cursor;
      yield* page.messages;
    }
  }

  /** The next unread message that matches, opened. */
  async function receive(filter) {
    for (;;) {
      const [first] = (await call("wait_for_mail", filter)).messages;
      if (first) return call("read_message", { id: first.id });
    }
  }

  /** The bytes go straight to the relay, and never through a model. Gives an attachment. */
  async function upload(fileName, bytes) {
    const { file_id, upload_url } = await call("upload_file", { name: fileName });
    const response = await fetch(upload_url, { method: "PUT", body: bytes });
    if (!response.ok) throw new Error(`${name}: the upload failed: ${await response.text()}`);
    return { file_id };
  }

  return {
    address: (await call("whois")).address,
    /** A cursor from before any of today's mail. */
    start: await newestCursor(call),
    say: (text) => console.log(`${name.padEnd(9)} ${text}`),
    ...{ call, incoming, receive, upload },
  };
}

async function newestCursor(call) {
  let page = await call("wait_for_mail", { timeout_seconds: 0 });
  while (page.has_more) page = await call("wait_for_mail", { timeout_seconds: 0, after: page.cursor });
  return page.cursor;
}
