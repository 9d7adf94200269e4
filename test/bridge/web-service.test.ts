import { describe, expect, onTestFinished, test } from "vitest";
import { graphPages } from "../../apps/bridge/src/providers/graph/service.ts";
import { isSafeUrl, webService } from "../../apps/bridge/src/providers/web/service.ts";
import { startStandIn } from "../support/stand-ins/frame.ts";
import { collect, failureOf, faultOf } from "./provider-suite.ts";

async function listening() {
  const standIn = await startStandIn("microsoft", ({ app, needs }) => {
    app.all("/v1/open", (c) => c.json(c.req.header()));
    app.all("/v1/*", needs("any"), (c) => c.json(c.req.header()));
  });
  onTestFinished(() => standIn.stop());
  return standIn;
}

async function connected({ timing, ...settings } = {}) {
  const standIn = await listening();
  const service = webService({
    ...{ name: "Vendor", base: `${standIn.url}/v1`, credential: standIn.credential("me@x.example", ["any"]) },
    ...{ ...settings, timing: { firstRetry: 1, ...timing } },
  });
  onTestFinished(() => service.close());
  const answer = (status, headers = {}, times = 1) => {
    for (let count = 0; count < times; count++)
      standIn.answerWith(/./, () => standIn.refuse(status, "Code", "Its\r\n\u001bwords.", headers));
  };
  /** The next request is answered once the function that this gives is called. */
  function hold() {
    let release = null;
    const released = new Promise((resolve) => {
      release = resolve;
    });
    standIn.answerWith(/./, () => released.then(() => Response.json({})));
    return release;
  }
  return { standIn, service, answer, hold };
}

const POST = { method: "POST", json: {} };

describe("a web service's requests", () => {
  test("keep a query's values as text, and add a Prefer to the service's own", async () => {
    const { standIn, service } = await connected({ headers: { prefer: "a" } });
    standIn.answerWith(/query/, ({ url }) => Response.json({ search: new URL(url).search }));
    const { search } = await service.json("/query?x=1", {
      query: { $filter: "a b&c=#+", none: undefined, all: false },
    });
    expect(search).toBe("?x=1&$filter=a%20b%26c%3D%23%2B&all=false");
    expect(await service.json("/a", { headers: { prefer: "b" } })).toMatchObject({ prefer: "a, b" });
  });

  test("are at most four at once", async () => {
    const { standIn, service, hold } = await connected();
    const releases = [hold(), hold(), hold(), hold()];
    const calls = Array.from({ length: 20 }, () => service.call("/a"));
    await expect.poll(() => standIn.requests.length).toBe(4);
    await fetch(`${standIn.url}/v1/open`);
    expect(standIn.count(/\/a$/)).toBe(4);
    for (const release of releases) release();
    await Promise.all(calls);
    expect([standIn.count(/\/a$/), standIn.impatient]).toEqual([20, []]);
  });

  test("give a refusal's words on one line, an accepted status as it is, and a long answer cut", async () => {
    const { standIn, service, answer } = await connected();
    answer(404, {}, 2);
    expect(await failureOf(service.call("/a"))).toMatchObject({
      fault: "refused",
      message: "Vendor refused (HTTP 404: Its words.).",
    });
    expect((await service.call("/a", { accepts: [404] })).status).toBe(404);
    expect(await service.call("/a", { maxBytes: 2 })).toMatchObject({
      bytes: Buffer.from('{"'),
      isWhole: false,
    });
    for (const text of ["<html>", "null"]) {
      standIn.answerWith(/./, () => new Response(text));
      expect(await faultOf(service.json("/a"))).toBe("connection");
    }
  });
});

describe("throttling", () => {
  test("is waited out for a fraction of a second, also for a change", async () => {
    const { standIn, service } = await connected();
    standIn.throttle(/first/, 0.25);
    await service.call("/first", POST);
    expect([standIn.requests.length, standIn.impatient]).toEqual([2, []]);
  });

  test("is waited out until a date", async () => {
    const { standIn, service, answer } = await connected();
    const date = new Date(Date.now() + 1200).toUTCString();
    answer(429, { "retry-after": date });
    standIn.answerWith(/./, () => Response.json({ at: Date.now() }));
    // A timer may fire a millisecond early.
    expect((await service.json("/a")).at + 2).toBeGreaterThanOrEqual(Date.parse(date));
  });

  test.each(["600", "599.5", new Date(Date.now() + 1_800_000).toUTCString()])(
    "past patience (%#) is refused at once, and later calls are not even sent",
    async (wait) => {
      const { standIn, service, answer } = await connected();
      answer(429, { "retry-after": wait });
      for (const request of [POST, {}])
        expect(await failureOf(service.call("/a", request))).toMatchObject({
          fault: "connection",
          message: expect.stringMatching(/throttling this mail account\. Try again in \d{3,4} seconds/),
        });
      expect(standIn.requests).toHaveLength(1);
    },
  );

  test("without a time, or in the service's own way, is backed off from, and not for ever", async () => {
    const { standIn, service, answer } = await connected({ isThrottled: ({ status }) => status === 403 });
    answer(429, { "retry-after": "soon" });
    answer(403);
    await service.call("/a", POST);
    answer(429, { "retry-after": "0" }, 30);
    expect(await faultOf(service.call("/a", POST))).toBe("connection");
    expect(standIn.requests).toHaveLength(3 + 21);
  });
});

describe("the sign-in", () => {
  test("is renewed once after a 401, and then the repair is named", async () => {
    const { standIn, service, answer } = await connected();
    const { authorization } = await service.json("/a");
    standIn.expireTokens();
    expect((await service.json("/a", POST)).authorization).not.toBe(authorization);
    answer(401, {}, 3);
    expect(await failureOf(service.call("/a"))).toMatchObject({
      fault: "sign_in",
      message: expect.stringMatching(/Repair it with: agentmail bridge accounts add me@x\.example$/),
    });
    expect(standIn.requests).toHaveLength(5);
  });

  test("goes to no other origin, by a link, a page or a redirect", async () => {
    const { standIn, service, answer } = await connected();
    const other = await listening();
    const link = `${other.url}/v1/open`;
    for (const request of [{}, { isAnonymous: true }])
      expect(await faultOf(service.call(link, request))).toBe("refused");
    expect(await faultOf(service.call("not a link"))).toBe("refused");
    standIn.answerWith(/./, () => Response.json({ value: [], "@odata.nextLink": link }));
    expect(await faultOf(collect(graphPages(service, "/a")))).toBe("refused");
    for (const [status, location] of [
      [302, link],
      [307, link],
      [308, `${standIn.url}/v1/open`],
    ]) {
      answer(status, { location });
      expect(await faultOf(service.call("/a", POST))).toBe("refused");
    }
    expect([other.requests, standIn.count(/open/)]).toEqual([[], 0]);
  });

  test("is left out of an anonymous request", async () => {
    const { standIn, service } = await connected({ headers: { prefer: "a" } });
    const headers = await service.json(`${standIn.url}/v1/open`, { isAnonymous: true });
    expect([headers.authorization, headers.prefer]).toEqual([undefined, undefined]);
  });

  test("may go only over TLS or to this machine", () => {
    const isSafe = (text) => isSafeUrl(new URL(text));
    const unsafe = ["http://x.example", "http://127.0.0.1.x.example", "http://localhost", "ftp://127.0.0.1"];
    expect(
      ["https://x.example", "http://127.0.0.1:1", "http://[::1]", ...unsafe].filter((text) => !isSafe(text)),
    ).toEqual(unsafe);
  });
});

describe("a failure", () => {
  test.each([
    ["a lost answer", ({ standIn }) => standIn.loseAnswer(/./)],
    ["a lost request", ({ standIn }) => standIn.loseRequest(/./)],
    ["a 5xx", ({ answer }) => answer(503)],
  ])("such as %s leaves a change in doubt, and what is harmless is tried again", async (_, plant) => {
    const scene = await connected();
    const { standIn, service } = scene;
    plant(scene);
    expect([await faultOf(service.call("/a", POST)), standIn.requests.length]).toEqual(["in_doubt", 1]);
    for (const request of [{}, { ...POST, isRepeatable: true }]) {
      plant(scene);
      await service.call("/a", request);
    }
    expect(standIn.requests).toHaveLength(5);
  });

  test("to answer in time leaves a change in doubt", async () => {
    const { service, hold } = await connected({ timing: { request: 50 } });
    onTestFinished(hold());
    expect(await faultOf(service.call("/a", POST))).toBe("in_doubt");
  });

  test("that lasts ends after three tries, and one to connect leaves no doubt", async () => {
    const { standIn, service, answer } = await connected();
    answer(500, {}, 5);
    expect([await faultOf(service.call("/a")), standIn.requests.length]).toEqual(["connection", 3]);
    const away = await connected();
    await away.standIn.stop();
    expect(await faultOf(away.service.call("/a", POST))).toBe("connection");
  });

  test("to end a list is found out, while an empty page is followed", async () => {
    const { standIn, service } = await connected();
    const page = (value, next) =>
      standIn.answerWith(/./, () =>
        Response.json({ value, "@odata.nextLink": next && `${standIn.url}/v1/${next}` }),
      );
    for (const [value, next] of [[[1], "b"], [[], "c"], [[2]]]) page(value, next);
    expect((await collect(graphPages(service, "/a"))).flatMap(({ value }) => value)).toEqual([1, 2]);
    for (const next of ["b", "c", "b"]) page([], next);
    expect((await failureOf(collect(graphPages(service, "/a")))).message).toContain("without an end");
  });
});

test("closing ends a read and a wait, lets a change finish, and sends nothing more", async () => {
  const { standIn, service, answer, hold } = await connected();
  const releases = [hold(), hold()];
  const [read, change] = [faultOf(service.call("/a")), service.call("/a", POST)];
  await expect.poll(() => standIn.requests.length).toBe(2);
  answer(429, { "retry-after": "25" });
  const waiting = faultOf(service.call("/a", POST));
  await expect.poll(() => standIn.requests.length).toBe(3);
  service.close();
  expect([await read, await waiting, await faultOf(service.call("/a", POST))]).toEqual(
    Array(3).fill("connection"),
  );
  for (const release of releases) release();
  expect([(await change).status, standIn.requests.length]).toEqual([200, 3]);
});
