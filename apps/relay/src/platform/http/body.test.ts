import { LIMITS, wirePath } from "@agentmail/protocol";
import { afterEach, beforeAll, beforeEach, describe, expect, it, vi } from "vitest";
import { useRelay } from "../../../../../test/support/test-relay.ts";
import { createApp } from "../../app.ts";
import { Budget } from "./budget.ts";

const world = useRelay("pglite");
const WHOIS = "/v1/tools/whois";
const BRIDGE_PAIRING = wirePath("bridge", "pair");
const LARGE = { "content-length": String(LIMITS.requestBytes) };
const cast = {};
beforeAll(async () => {
  cast.alice = await world.agent("alice", { account: "one" });
  cast.sibling = await world.agent("sibling", { account: "one" });
  cast.bob = await world.agent("bob");
});
const keyOf = (name) => ({ "x-api-key": cast[name].apiKey });

/** A request whose body comes only as the test writes it. */
function upload(path, headers, { method = "POST", clientAddress } = {}) {
  const sent = { isRead: false };
  const body = new ReadableStream(
    {
      start(controller) {
        sent.write = (text) => controller.enqueue(Buffer.from(text));
        sent.end = () => controller.close();
      },
      pull() {
        sent.isRead = true;
      },
    },
    { highWaterMark: 0 },
  );
  const init = { method, duplex: "half", body, headers };
  sent.answer = Promise.resolve(world.request(path, init, { clientAddress })).then(async (response) => {
    sent.status = response.status;
    return response.text();
  });
  return sent;
}

it("reads no large body on any route without a credential", async () => {
  const routes = createApp(world.relay).routes.filter(({ method }) => !["GET", "ALL"].includes(method));
  const paths = [...routes, { method: "POST", path: "/mcp" }, { method: "POST", path: BRIDGE_PAIRING }];
  const tooLarge = [];
  for (const { method, path } of paths) {
    const headers = { "content-length": String(LIMITS.smallRequestBytes + 1) };
    const sent = upload(path.replace(/:\w+/g, "x"), headers, { method });
    await sent.answer;
    expect(sent.isRead, path).toBe(false);
    if (sent.status === 413) tooLarge.push(path);
  }
  expect(tooLarge).toEqual(
    expect.arrayContaining(["/v1/sign-in/link", "/v1/pair", BRIDGE_PAIRING, "/oauth/token"]),
  );
});

it("stops a body of no declared length at the small limit, without a credential", async () => {
  const sent = upload("/v1/sign-in/link");
  sent.write(" ".repeat(LIMITS.smallRequestBytes + 1));
  expect(await sent.answer).toContain("over 16384 bytes");
});

it.each([
  ["/v1/tools/send_message", '{"attachments":['],
  ["/mcp", '{"method":"tools/call","params":{"arguments":{"attachments":['],
])("refuses a long list on %s by name, before its end has come", async (path, start) => {
  const sent = upload(path, { ...keyOf("alice"), ...LARGE });
  sent.write(start + "0,".repeat(LIMITS.requestValues));
  expect(await sent.answer).toContain('\\"attachments\\" has too many entries');
  expect(sent.status).toBe(400);
});

describe("as time passes", () => {
  beforeEach(() => vi.useFakeTimers({ toFake: ["setInterval", "clearInterval"] }));
  afterEach(() => vi.useRealTimers());
  const pass = (seconds) => vi.advanceTimersByTimeAsync(seconds * 1000);
  /** Each body that is being read has one timer. */
  async function begun(count) {
    while (vi.getTimerCount() < count) await new Promise(setImmediate);
  }

  it.each([
    ["/v1/sign-in/link", { "content-length": "100" }],
    ["/oauth/token", {}],
    [WHOIS, LARGE],
  ])("ends a body that has stopped on %s", async (path, headers) => {
    const sent = upload(path, { ...keyOf("alice"), ...headers });
    await begun(1);
    await pass(19);
    expect(sent.status).toBeUndefined();
    await pass(1);
    expect([await sent.answer, sent.status]).toEqual([expect.stringContaining("too slowly"), 503]);
  });

  it.each([
    [3_000, 200, 200],
    [100, 25, 503],
    [3_000, 361, 503],
  ])("answers %d bytes a second for %d seconds with %d", async (bytes, seconds, status) => {
    const sent = upload(WHOIS, keyOf("alice"));
    await begun(1);
    for (let second = 0; second < seconds; second++) {
      sent.write(" ".repeat(bytes));
      await pass(1);
    }
    sent.end();
    await sent.answer;
    expect(sent.status).toBe(status);
  });

  it("has an account's fourth large body wait unread, while its small ones and other accounts' go on", async () => {
    const first = [1, 2, 3].map(() => upload(WHOIS, { ...keyOf("alice"), ...LARGE }));
    await begun(3);
    const fourth = upload(WHOIS, { ...keyOf("sibling"), ...LARGE });
    await begun(4);
    await cast.alice.ok("whois");
    await cast.bob.send("echo", { body: "x".repeat(60_000) });
    await pass(19);
    expect([...first, fourth].map(({ isRead }) => isRead)).toEqual([true, true, true, false]);

    await pass(1);
    await Promise.all(first.map(({ answer }) => answer));
    await pass(15);
    fourth.end();
    expect(await fourth.answer).toContain(cast.sibling.address);
  });

  it("refuses a body that has waited a minute for room", async () => {
    const first = [1, 2, 3].map(() => upload(WHOIS, { ...keyOf("alice"), ...LARGE }));
    await begun(3);
    const fourth = upload(WHOIS, { ...keyOf("alice"), ...LARGE });
    await begun(4);
    for (let second = 0; second < 60; second++) {
      for (const { write } of first) write(" ".repeat(3_000));
      await pass(1);
    }
    for (const { end } of first) end();
    await Promise.all([...first, fourth].map(({ answer }) => answer));
    expect([...first, fourth].map(({ status }) => status)).toEqual([200, 200, 200, 429]);
  });

  it("keeps 128 slow bodies of one address, and still takes another's", async () => {
    const from = (clientAddress) => upload("/v1/sign-in/link", {}, { clientAddress });
    const all = [...Array.from({ length: 130 }, () => from("192.0.2.1")), from("192.0.2.2")];
    await begun(all.length);
    await pass(20);
    await Promise.all(all.map(({ answer }) => answer));
    expect(all.map(({ status }) => status)).toEqual([...Array(128).fill(503), 429, 429, 503]);
  });
});

describe("a budget", () => {
  const granted = (claims) => claims.map(({ isGranted }) => isGranted);

  it("keeps its second half for senders who hold nothing, and never passes its total", () => {
    const budget = new Budget({ total: 8, each: 3 });
    const claims = [..."aaaabbcdefg"].map((sender) => budget.claim(sender, 1));
    expect(granted(claims).map(Number).join("")).toBe("11101011110");
    claims[0].release();
    expect(granted([claims[3], claims[5], claims[10]])).toEqual([false, false, true]);
  });

  it("lets no small claim overtake its sender's large one", () => {
    const budget = new Budget({ total: 8, each: 3 });
    const [first, ...later] = [1, 3, 1].map((amount) => budget.claim("a", amount));
    expect(granted(later)).toEqual([false, false]);
    first.release();
    expect(granted(later)).toEqual([true, false]);
  });

  it("takes back a claim that was never released", () => {
    const budget = new Budget({ total: 1, each: 1 });
    budget.claim("a", 1);
    const later = vi.spyOn(performance, "now").mockReturnValue(performance.now() + 11 * 60_000);
    const claim = budget.claim("b", 1);
    later.mockRestore();
    expect(claim.isGranted).toBe(true);
  });
});
