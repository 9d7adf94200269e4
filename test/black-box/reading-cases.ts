import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { expect, it, onTestFinished } from "vitest";
import { pngOf } from "../support/pictures.ts";

export function readingCases(box) {
  const sendFile = async (agent, bytes) =>
    (await agent.send(agent, { attachments: [{ name: "file", base64: bytes.toString("base64") }] })).id;

  it.each(["legacy", "auto"])("gives a picture as an image block in %s mode, and over REST", async (mode) => {
    const alice = await box.agent("alice");
    const png = pngOf(140, 140);
    const id = await sendFile(alice, png);
    const client = new Client({ name: "test", version: "1" }, { versionNegotiation: { mode } });
    const requestInit = { headers: { "x-api-key": alice.apiKey } };
    await client.connect(new StreamableHTTPClientTransport(new URL(`${box.urls[0]}/mcp`), { requestInit }));
    onTestFinished(() => client.close());
    expect((await alice.call("read_message", { id })).attachments[0].read_as).toBe("image");

    const params = { name: "read_attachment", arguments: { id, name: "file", as: "image" } };
    const block = { type: "image", mimeType: "image/png", data: png.toString("base64") };
    const { content, structuredContent } = await client.callTool(params);
    expect([content[1], structuredContent]).toEqual([block, undefined]);
    expect(content[0].text.length).toBeLessThan(500);
    // A batch is left to the SDK's own server.
    const batch = await box.request("/mcp", {
      method: "POST",
      headers: { ...requestInit.headers, "content-type": "application/json" },
      body: JSON.stringify([{ jsonrpc: "2.0", id: 1, method: "tools/call", params }]),
    });
    expect([await batch.json()].flat()[0].result.content[1]).toEqual(block);
    expect((await alice.call("read_attachment", params.arguments)).image).toBe(block.data);
  });

  it("finds the failing line of a log that Windows saved", async () => {
    const alice = await box.agent("alice");
    const id = await sendFile(
      alice,
      Buffer.from(`\ufeff${"ok\r\n".repeat(8_000)}FAILED: größe\r\n`, "utf16le"),
    );
    expect(await alice.call("read_attachment", { id, name: "file", query: "failed" })).toMatchObject({
      match_count: 1,
      lines: [{ line: 8_001, text: "FAILED: größe" }],
    });
  });
}
