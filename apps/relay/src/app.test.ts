import { revokeApiKey } from "@agentmail/db";
import { connectToPostgres } from "@agentmail/db/postgres";
import { LIMITS, TOOL_NAMES } from "@agentmail/protocol";
import { beforeAll, describe, expect, it } from "vitest";
import { freePort } from "../../../test/support/postgres-server.ts";
import { useRelay } from "../../../test/support/test-relay.ts";
import { createApp } from "./app.ts";

const MODERN_META = {
  "io.modelcontextprotocol/protocolVersion": "2026-07-28",
  "io.modelcontextprotocol/clientCapabilities": {},
};
const WHOIS = { jsonrpc: "2.0", id: 1, method: "tools/call", params: { name: "whois", arguments: {} } };

const world = useRelay("pglite", { PUBLIC_URL: "https://mail.example.com", ALLOWED_HOSTS: "relay.internal" });
let alice = null;
beforeAll(async () => {
  alice = await world.agent("alice");
});

const post = (path, body, headers = { "x-api-key": alice.apiKey }) =>
  world.request(path, {
    method: "POST",
    duplex: "half",
    body,
    headers: { "content-type": "application/json", ...headers },
  });
const mcp = (message, headers) =>
  post("/mcp", JSON.stringify(message), { "x-api-key": alice.apiKey, ...headers });
/** The catalogue's error, from either route's way of carrying it. */
const errorOf = async (response) => {
  const { error } = await response.json();
  return { status: response.status, ...(error.data ?? error) };
};

describe.each([
  ["/mcp", JSON.stringify(WHOIS)],
  ["/v1/tools/whois", "{}"],
])("%s", (path, body) => {
  it("takes the key from any of three headers", async () => {
    const { apiKey } = alice;
    for (const headers of [
      { authorization: `Bearer ${apiKey}` },
      { authorization: `bearer  ${apiKey}` },
      { authorization: apiKey },
      { "x-api-key": apiKey, authorization: "Basic Z2F0ZXdheQ==" },
    ]) {
      expect(await (await post(path, body, headers)).text()).toContain(alice.address);
    }
  });

  it("gives 401 for a key that is missing, in the URL, wrong or revoked", async () => {
    const revoked = await world.agent("revoked");
    await revoked.ok("whois");
    await revokeApiKey(world.db, { actor: "admin", now: world.now }, revoked.handle, revoked.apiKeyId);
    for (const response of [
      await post(`${path}?api_key=${alice.apiKey}&access_token=${alice.apiKey}`, body, {}),
      await post(path, body, { authorization: alice.apiKey.slice(0, -1) }),
      await post(path, body, { authorization: `am_live_${"0".repeat(43)}` }),
      await post(path, body, { authorization: revoked.apiKey }),
    ]) {
      expect(response.headers.get("www-authenticate")).toMatch(/^Bearer/);
      expect(await errorOf(response)).toMatchObject({ status: 401, code: "UNAUTHORIZED" });
    }
  });

  it.each([
    [200, { host: "mail.example.com", origin: "https://mail.example.com" }],
    [200, { host: "LOCALHOST:9", origin: "http://localhost:9" }],
    [200, { host: "relay.internal:7725" }],
    [200, { host: "[::1]:7725" }],
    [403, { host: "evil.example", origin: "http://evil.example" }],
    [403, { host: "localhost.evil.example" }],
    [403, { host: "127.0.0.1.evil.example" }],
    [403, { origin: "https://evil.example" }],
    [403, { origin: "http://localhost:3000" }],
    [403, { origin: "null" }],
  ])("gives %d for %j", async (status, headers) => {
    expect((await post(path, body, { "x-api-key": alice.apiKey, ...headers })).status).toBe(status);
  });

  it.each([
    ["broken JSON", "VALIDATION_ERROR", '{"body": oops', "x"],
    ["bottomless nesting", "VALIDATION_ERROR", "[", "["],
    ["an oversized request", "MESSAGE_TOO_LARGE", '{"body": "', "x"],
  ])("refuses %s without reading to its end", async (_, code, start, filler) => {
    const chunk = Buffer.alloc(64 * 1024, filler);
    let sent = 0;
    const long = new ReadableStream({
      start: (controller) => controller.enqueue(Buffer.from(start)),
      pull(controller) {
        sent += chunk.length;
        if (sent > 10 * LIMITS.requestBytes) controller.close();
        else controller.enqueue(chunk);
      },
    });
    expect((await errorOf(await post(path, long))).code).toBe(code);
    expect(sent).toBeLessThanOrEqual(
      (code === "MESSAGE_TOO_LARGE" ? LIMITS.requestBytes : 0) + 3 * chunk.length,
    );
  });

  it("refuses a declared length over the limit before any byte arrives", async () => {
    const headers = { "x-api-key": alice.apiKey, "content-length": String(LIMITS.requestBytes + 1) };
    expect(await errorOf(await post(path, new ReadableStream(), headers))).toMatchObject({
      status: 413,
      code: "MESSAGE_TOO_LARGE",
    });
  });

  it("refuses JSON that is cut short or not UTF-8, and takes a byte order mark and trailing space", async () => {
    for (const declared of [true, false]) {
      const send = (bytes) =>
        post(path, bytes, {
          "x-api-key": alice.apiKey,
          ...(declared && { "content-length": String(bytes.length) }),
        });
      for (const bad of [Buffer.from('{"a": "b'), Buffer.from('{"a": "\xe9"}', "latin1")]) {
        expect(await errorOf(await send(bad))).toMatchObject({
          status: 400,
          message: expect.stringContaining("JSON in UTF-8"),
        });
      }
      expect((await send(Buffer.from(`\ufeff${body}\r\n`))).status).toBe(200);
    }
  });
});

describe("MCP", () => {
  const accepts = [
    undefined,
    "*/*",
    "application/json",
    "text/event-stream",
    "text/html",
    "application/json, text/event-stream",
  ];

  it.each(accepts)("answers both eras with Accept: %s", async (accept) => {
    const headers = accept ? { accept } : {};
    const modernHeaders = {
      ...headers,
      "mcp-protocol-version": "2026-07-28",
      "mcp-method": "tools/call",
      "mcp-name": "whois",
    };
    for (const response of [
      await mcp(WHOIS, headers),
      await mcp({ ...WHOIS, params: { ...WHOIS.params, _meta: MODERN_META } }, modernHeaders),
    ]) {
      expect(response.status).toBe(200);
      expect(await response.text()).toContain(alice.address);
    }
  });

  it.each(["2025-03-26", "2025-06-18", "2025-11-25"])(
    "initialises revision %s, without a session",
    async (protocolVersion) => {
      const params = { protocolVersion, capabilities: {}, clientInfo: { name: "test", version: "1" } };
      const response = await mcp({ jsonrpc: "2.0", id: 1, method: "initialize", params });
      expect(response.headers.has("mcp-session-id")).toBe(false);
      expect((await response.json()).result).toMatchObject({
        protocolVersion,
        instructions: expect.stringContaining("check_inbox"),
      });
    },
  );

  it("puts a refusal in one text block with isError", async () => {
    const { result } = await (
      await mcp({ ...WHOIS, params: { name: "whois", arguments: { name: "x" } } })
    ).json();
    expect(result).toEqual({ isError: true, content: [{ type: "text", text: expect.any(String) }] });
    expect(JSON.parse(result.content[0].text).error.code).toBe("VALIDATION_ERROR");
  });

  it("does not quote all of a long request in a refusal", async () => {
    const message = { ...WHOIS, method: "x".repeat(100_000), params: { _meta: MODERN_META } };
    const response = await mcp(message, { "mcp-protocol-version": "2026-07-28", "mcp-method": "tools/call" });
    expect([response.status, await response.json()]).toEqual([
      400,
      { jsonrpc: "2.0", id: 1, error: { code: -32020, message: expect.stringMatching(/^.{20,301}$/) } },
    ]);
  });

  it("takes null for no arguments", async () => {
    expect(await (await mcp({ ...WHOIS, params: { name: "whois", arguments: null } })).text()).toContain(
      alice.address,
    );
  });

  it("counts each call of a batch against the call limit", async () => {
    const limited = await world.instance({ CALLS_PER_MINUTE: "2" });
    const batch = JSON.stringify([1, 2, 3].map((id) => ({ ...WHOIS, id })));
    const headers = { "x-api-key": alice.apiKey, "content-type": "application/json" };
    const replies = await (await limited.request("/mcp", { method: "POST", body: batch, headers })).json();
    expect(replies.filter(({ result }) => result.isError)).toHaveLength(1);
  });

  it.each(["GET", "DELETE"])("gives 405 for %s", async (method) => {
    expect((await world.request("/mcp", { method, headers: { "x-api-key": alice.apiKey } })).status).toBe(
      405,
    );
  });
});

it("describes every tool in OpenAPI, with the schemas that MCP lists", async () => {
  const { paths, servers, components } = await (await world.request("/v1/openapi.json")).json();
  const { tools } = (await (await mcp({ jsonrpc: "2.0", id: 1, method: "tools/list" })).json()).result;
  expect(servers).toEqual([{ url: "https://mail.example.com" }]);
  expect(tools.map(({ name }) => name)).toEqual(TOOL_NAMES);
  for (const { name, inputSchema } of tools) {
    const { $ref } = paths[`/v1/tools/${name}`].post.requestBody.content["application/json"].schema;
    const { properties, required } = components.schemas[$ref.split("/").at(-1)];
    expect([Object.keys(properties), required]).toEqual([
      Object.keys(inputSchema.properties),
      inputSchema.required,
    ]);
  }
  // The owner's own mailbox has an agent's routes.
  const admin = createApp(world.relay).routes.filter(
    ({ method, path }) =>
      method !== "ALL" && /^\/v1\/(admin|account)(?!\/agents\/human\/(?!mail\/clear))/.test(path),
  );
  expect(
    admin.filter(({ method, path }) => !paths[path.replace(/:(\w+)/g, "{$1}")]?.[method.toLowerCase()]),
  ).toEqual([]);
});

it("is healthy with a database, and gives 503 without one", async () => {
  expect(await (await world.request("/v1/health")).json()).toMatchObject({ status: "ok" });
  const gone = connectToPostgres(`postgres://nobody@127.0.0.1:${await freePort()}/none`);
  const response = await createApp({ ...world.relay, db: gone.db }).request("http://localhost/v1/health");
  await gone.close();
  expect(await errorOf(response)).toMatchObject({ status: 503, code: "UNAVAILABLE" });
  expect(world.logLines.splice(0)).toEqual([expect.stringContaining("ECONNREFUSED")]);
});

it("lists its tools in under 12,000 bytes, each saying what it changes and how it fails", async () => {
  const text = await (await mcp({ jsonrpc: "2.0", id: 1, method: "tools/list" })).text();
  expect(Buffer.byteLength(text)).toBeLessThan(12_000);
  for (const { description } of JSON.parse(text).result.tools) {
    expect(description).toMatch(/\b(Marks|Send|Sends|Delete|Unlock|Changes?|Gives?)\b/);
    expect(description).toMatch(/[A-Z]+_[A-Z]+|Fails|locked/);
  }
});
