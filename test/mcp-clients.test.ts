// The official clients of both generations, talking to each other through the built relay.
import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Client as Client2, StreamableHTTPClientTransport as Transport2 } from "@modelcontextprotocol/client";
import { Client as Client1 } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport as Transport1 } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { afterAll, beforeAll, expect, it, onTestFinished } from "vitest";
import { createAgentByCommand, relayEnvironment, startRelay } from "./support/built-relay.ts";
import { describeOnBothDrivers, spellings } from "./support/databases.ts";
import { findPostgres } from "./support/postgres-server.ts";

const ADMIN_TOKEN = "an admin token for the metrics";
const INFO = { name: "test", version: "1" };
const SUBJECT = "Review of the parser";
const QUESTION = "Would you look at the tokenizer? 🙏";
const ANSWER = "It drops the last line.";

const sdk1 = () => [new Client1(INFO), Transport1];
const sdk2 = (mode) => () => [new Client2(INFO, { versionNegotiation: { mode } }), Transport2];

describeOnBothDrivers("the built relay", (driver) => {
  const shared = { keys: [] };

  beforeAll(async () => {
    shared.env = await relayEnvironment(driver);
    shared.relay = await startRelay({ ...shared.env, ADMIN_TOKEN });
  });
  afterAll(() => shared.relay.stop());

  async function connect(makeClient, apiKey) {
    const [client, Transport] = makeClient();
    const requestInit = { headers: { Authorization: `Bearer ${apiKey}` } };
    await client.connect(new Transport(new URL(`${shared.relay.url}/mcp`), { requestInit }));
    onTestFinished(() => client.close());
    async function call(name, args) {
      const { content, isError } = await client.callTool({ name, arguments: args });
      expect(content).toHaveLength(1);
      const { result, error } = JSON.parse(content[0].text);
      expect(isError === true).toBe(error !== undefined);
      return result ?? error;
    }
    return { client, call };
  }

  async function newAgent(makeClient, handle) {
    shared.keys.push(await createAgentByCommand(shared.env, handle));
    return connect(makeClient, shared.keys.at(-1));
  }

  async function waiters() {
    const metrics = await fetch(`${shared.relay.url}/metrics`, {
      headers: { authorization: `Bearer ${ADMIN_TOKEN}` },
    });
    return Number(/^agentmail_waiters (\d+)/m.exec(await metrics.text())[1]);
  }

  it.each([
    ["one", sdk1],
    ["two", sdk2("legacy")],
    ["modern", sdk2("auto")],
  ])("frees a wait that the client %s cancels or walks away from", async (name, makeClient) => {
    const { client } = await newAgent(makeClient, `waiter-${name}`);
    const call = { name: "wait_for_mail", arguments: { timeout_seconds: 1_800 } };
    const wait = (options) =>
      (makeClient === sdk1
        ? client.callTool(call, undefined, options)
        : client.callTool(call, options)
      ).catch(() => "ended");
    for (const progress of [{}, { onprogress() {} }]) {
      const cancelling = new AbortController();
      const waiting = wait({ ...progress, signal: cancelling.signal });
      await expect.poll(waiters).toBe(1);
      cancelling.abort();
      expect(await waiting).toBe("ended");
      await expect.poll(waiters).toBe(0);
    }
    const abandoned = [wait({}), wait({ onprogress() {} })];
    await expect.poll(waiters).toBe(2);
    await client.close();
    await expect.poll(waiters).toBe(0);
    await Promise.all(abandoned);
    expect(shared.relay.output.stderr).not.toContain('"level":"error"');
  });

  it.each([
    ["legacy", "2025-11-25"],
    ["auto", "2026-07-28"],
  ])("carries a conversation between SDK 1 and SDK 2 in %s mode", async (mode, revision) => {
    const alice = await newAgent(sdk1, `alice-${mode}`);
    const bob = await newAgent(sdk2(mode), `bob-${mode}`);
    expect(bob.client.getNegotiatedProtocolVersion()).toBe(revision);
    for (const { client } of [alice, bob]) {
      const { tools } = await client.listTools();
      expect(tools).toHaveLength(18);
      expect(tools.find(({ name }) => name === "check_inbox").annotations.readOnlyHint).toBe(true);
      expect(client.getInstructions()).toContain("_inbox");
    }

    const sent = await alice.call("send_message", { to: `bob-${mode}`, subject: SUBJECT, body: QUESTION });
    expect((await bob.call("whois"))._inbox.latest.id).toBe(sent.id);
    const [listed] = (await bob.call("check_inbox", { limit: "5" })).messages;
    expect(await bob.call("read_message", { id: listed.id })).toMatchObject({
      body: QUESTION,
      signature_valid: true,
    });
    await bob.call("reply", { id: listed.id, body: ANSWER });

    expect((await alice.call("get_thread", { thread_id: sent.thread_id })).messages).toMatchObject([
      { from: `alice-${mode}@agentmail`, body: QUESTION },
      { from: `bob-${mode}@agentmail`, body: ANSWER, subject: `Re: ${SUBJECT}` },
    ]);
    expect((await alice.call("get_sent")).messages).toMatchObject([{ status: "read" }]);
    for (const { call } of [alice, bob]) {
      expect((await call("send_message", { to: "nobody", subject: SUBJECT, body: ANSWER })).code).toBe(
        "AGENT_NOT_FOUND",
      );
    }
  });

  it("turns away both clients with a wrong key", async () => {
    for (const makeClient of [sdk1, sdk2("auto")]) {
      await expect(connect(makeClient, `am_live_${"x".repeat(43)}`)).rejects.toThrow(/UNAUTHORIZED|401/);
    }
  });

  it("ends a wait as a time-out when it is told to stop", async () => {
    const { client } = await newAgent(sdk2("auto"), "waiter-last");
    const waiting = client.callTool(
      { name: "wait_for_mail", arguments: { timeout_seconds: 1_800 } },
      { onprogress() {} },
    );
    await expect.poll(waiters).toBe(1);
    await shared.relay.stop();
    expect(JSON.parse((await waiting).content[0].text).result).toMatchObject({
      messages: [],
      cursor: "c1_0",
    });
  });

  it("leaves none of it in pg_dump's output, the data folder or the log", async () => {
    const { env, relay, keys } = shared;
    const { stdout, stderr, status } = await relay.stop();
    expect(status).toBe(0);
    const files = readdirSync(env.DATA_DIR, { recursive: true, withFileTypes: true }).filter((entry) =>
      entry.isFile(),
    );
    const stored = [
      Buffer.from(stdout + stderr),
      ...files.map(({ parentPath, name }) => readFileSync(join(parentPath, name))),
      ...(env.DATABASE_URL
        ? [execFileSync(join(findPostgres(), "pg_dump"), ["--dbname", env.DATABASE_URL])]
        : []),
    ];
    const isStored = (text) => spellings(text).some((form) => stored.some((bytes) => bytes.includes(form)));
    expect(isStored("alice-legacy")).toBe(true);
    expect([SUBJECT, QUESTION, ANSWER, env.ENCRYPTION_KEY, ...keys].filter(isStored)).toEqual([]);
  });
});
