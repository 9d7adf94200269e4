// Time is faked here, and only the timers' own: the database and the official clients are real.
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { afterEach, describe, expect, it, onTestFinished, vi } from "vitest";
import { ORIGIN, useRelay } from "../../../../../test/support/test-relay.ts";

const world = useRelay("pglite");
afterEach(() => vi.useRealTimers());

async function secondsWaited(instance, mode, options) {
  const client = new Client({ name: "test", version: "1" }, { versionNegotiation: { mode } });
  const fetch = (url, init) => instance.request(new URL(url).pathname, init);
  const requestInit = { headers: { "x-api-key": (await instance.agent("bob")).apiKey } };
  await client.connect(new StreamableHTTPClientTransport(new URL(`${ORIGIN}/mcp`), { fetch, requestInit }));
  onTestFinished(() => client.close());

  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout", "setInterval", "clearInterval", "performance"] });
  let settled = false;
  const call = client
    .callTool({ name: "wait_for_mail", arguments: { timeout_seconds: 1_800 } }, options)
    .finally(() => {
      settled = true;
    });
  const turn = () => new Promise((resolve) => setImmediate(resolve));
  while (instance.relay.waiters.size === 0 && !settled) await turn();
  let seconds = 0;
  for (; !settled; seconds++) {
    await vi.advanceTimersByTimeAsync(1_000);
    for (let turns = 0; turns < 10; turns++) await turn();
  }
  expect(JSON.parse((await call).content[0].text).result.messages).toEqual([]);
  return seconds;
}

describe.each(["legacy", "auto"])("a wait of 30 minutes, in %s mode,", (mode) => {
  const patient = (onprogress = () => {}) => ({ onprogress, resetTimeoutOnProgress: true, timeout: 60_000 });

  it("lasts that long where progress keeps the client's own minute from running out", async () => {
    const progress = [];
    const seconds = await secondsWaited(
      await world.instance(),
      mode,
      patient((report) => progress.push(report.progress)),
    );
    expect(seconds).toBeCloseTo(1_800, -1);
    expect(progress).toEqual([...new Set(progress)].sort((one, other) => one - other));
  });

  it("ends at 50 seconds without progress", async () => {
    expect(await secondsWaited(await world.instance(), mode)).toBeCloseTo(50, -1);
  });

  it("ends at 50 seconds as on Workers", async () => {
    expect(
      await secondsWaited(await world.instance({}, { isolatesRequests: true }), mode, patient()),
    ).toBeCloseTo(50, -1);
  });
});

describe("a request by hand", () => {
  const wait = (_meta) => ({
    ...{ jsonrpc: "2.0", id: 1, method: "tools/call" },
    params: { name: "wait_for_mail", arguments: { timeout_seconds: 0 }, _meta },
  });
  async function post(body) {
    const headers = {
      "x-api-key": (await world.agent("bob")).apiKey,
      "content-type": "application/json",
      accept: "application/json, text/event-stream",
    };
    return (await world.request("/mcp", { method: "POST", headers, body: JSON.stringify(body) })).text();
  }

  it("is answered when a batch cancels its own call", async () => {
    const cancellation = { jsonrpc: "2.0", method: "notifications/cancelled", params: { requestId: 1 } };
    expect(await post([wait(), cancellation])).toContain("cursor");
  });

  it("gets no progress under an outsize token", async () => {
    expect(await post(wait({ progressToken: "x".repeat(256) }))).toContain("notifications/progress");
    expect(await post(wait({ progressToken: "x".repeat(257) }))).not.toContain("notifications/progress");
  });

  it("gets no stream for a large request, which would stay in memory uncounted", async () => {
    const padded = (length) => ({ ...wait({ progressToken: 1 }), id: "x".repeat(length) });
    expect(await post(padded(16_000))).toContain("notifications/progress");
    expect(JSON.parse(await post(padded(17_000))).result.content[0].text).toContain("cursor");
  });
});
