// Every route of the dashboard's API is found in the app itself, so a new one is held to these at once.
import { randomUUID } from "node:crypto";
import { POST_OFFICE_WIRE } from "@agentmail/protocol";
import { beforeAll, expect } from "vitest";
import { describePartlyOnBothDrivers } from "../../../../test/support/databases.ts";
import { ADMIN_TOKEN, useRelay } from "../../../../test/support/test-relay.ts";
import { createApp } from "../app.ts";

describePartlyOnBothDrivers("the dashboard's API", (driver, { it, itOnBoth }) => {
  const world = useRelay(driver);
  const cast = {};

  function routesUnder(prefix, values = {}) {
    const fill = {
      handle: cast.agent.handle,
      id: cast.agent.apiKeyId,
      name: "reply",
      operation: "list",
      ...values,
    };
    const routes = createApp(world.relay).routes.filter(
      ({ method, path }) => method !== "ALL" && path.startsWith(prefix),
    );
    expect(routes.length).toBeGreaterThan(5);
    return routes.map(({ method, path }) => [
      method,
      path.replace(/:(\w+)/g, (_, name) => fill[name]),
      method === "GET" ? undefined : {},
    ]);
  }

  async function expectAllRefused(visitor, routes, code) {
    const before = await world.dump();
    for (const route of routes) expect((await visitor.refused(...route)).code, route.join(" ")).toBe(code);
    expect(await world.dump()).toBe(before);
  }

  beforeAll(async () => {
    cast.owner = await world.person();
    cast.victim = await world.person("victim");
    cast.outsider = await world.person("outsider");
    cast.agent = await cast.victim.agent("target");
    cast.message = await cast.agent.send("echo");
    await cast.victim.ok("POST", "/aliases", { name: "secret-alias", members: cast.agent.handle });
  });

  it("opens to no API key, admin token or made-up cookie", async () => {
    const { apiKey } = cast.agent;
    const credentials = [
      {},
      { authorization: `Bearer ${apiKey}` },
      { "x-api-key": apiKey },
      { authorization: `Bearer ${ADMIN_TOKEN}` },
      { cookie: `agentmail_session_7725=${apiKey}` },
    ];
    for (const headers of credentials) {
      await expectAllRefused(world.visitor({ headers }), routesUnder("/v1/account"), "UNAUTHORIZED");
    }
  });

  it("has a cookie that opens neither MCP nor the tools", async () => {
    const { cookie } = cast.victim;
    const body = JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/list" });
    for (const headers of [{ cookie }, { authorization: `Bearer ${cookie.split("=")[1]}` }]) {
      for (const path of ["/mcp", "/v1/tools/whois", "/v1/admin/purge"]) {
        expect((await world.request(path, { method: "POST", headers, body })).status).toBe(401);
      }
    }
  });

  it.each([
    { origin: "https://elsewhere.example" },
    { origin: "http://localhost:3000" },
    { origin: "null" },
    { "sec-fetch-site": "cross-site" },
    { "sec-fetch-site": "same-site" },
  ])("refuses a request with %o, cookie or not", async (headers) => {
    const routes = [...routesUnder("/v1/account"), ...routesUnder("/v1/sign-in")].filter(
      ([, path]) => !path.endsWith("/callback"),
    );
    await expectAllRefused(world.visitor({ headers, cookie: cast.victim.cookie }), routes, "FORBIDDEN");
  });

  it("treats another account's agent as one that does not exist, even for the relay's owner", async () => {
    const routes = routesUnder("/v1/account/agents/:handle");
    for (const prober of [cast.outsider, cast.owner]) await expectAllRefused(prober, routes, "NOT_FOUND");
    const refusalFor = (handle) => cast.outsider.refused("GET", `/agents/${handle}`);
    for (const handle of ["nobody-here", "echo", "%00"])
      expect(await refusalFor(handle)).toEqual(await refusalFor(cast.agent.handle));
  });

  itOnBoth("shows another account nothing through its own agent or lists", async () => {
    const { outsider, message } = cast;
    const own = `/agents/${(await outsider.agent("probe")).handle}`;
    const request = {
      id: message.id,
      ids: [message.id],
      as: "read",
      limit: 50,
      folder: { name: "thread", threadId: message.id },
      names: ["secret-alias"],
    };
    const expected = {
      fetch: null,
      fetch_bodies: [],
      fetch_receipts: [],
      list: [],
      delete: { deleted: 0, unknown: [message.id] },
      expand_aliases: [],
    };
    for (const [operation, result] of Object.entries(expected)) {
      const body = Object.fromEntries(
        Object.keys(POST_OFFICE_WIRE[operation].request.shape).map((name) => [name, request[name]]),
      );
      expect(await outsider.ok("POST", `${own}/post/${operation}`, body)).toEqual({ result });
    }
    const lists = [
      `${own}/mail?folder=thread&thread_id=${message.id}`,
      "/agents",
      "/aliases",
      "/directory",
      "/activity",
      `/activity?agent=${cast.agent.handle}`,
    ];
    for (const path of lists)
      expect(JSON.stringify(await outsider.ok("GET", path))).not.toMatch(/target-|victim-|secret-alias/);
    const keyRoutes = [
      ["DELETE", `${own}/api-keys/${cast.agent.apiKeyId}`],
      ["POST", `${own}/api-keys/${cast.agent.apiKeyId}/rotate`],
      ["DELETE", "/aliases/secret-alias"],
    ];
    await expectAllRefused(outsider, keyRoutes, "NOT_FOUND");
  });

  it("keeps the relay's routes for its owner", async () => {
    await expectAllRefused(
      cast.outsider,
      routesUnder("/v1/account/relay", { id: cast.victim.id }),
      "FORBIDDEN",
    );
  });

  it("answers malformed paths, queries and bodies with a refusal, and never a fault", async () => {
    const agent = await cast.owner.agent("fuzzed", { passphrase: "a passphrase" });
    const isFinal = ([method, path]) =>
      method === "DELETE" && (path === "/v1/sign-in" || path.endsWith(agent.handle));
    for (const id of ["%00", "x", randomUUID()]) {
      const values = { handle: agent.handle, id, name: id, operation: id };
      for (const route of [...routesUnder("/v1/account", values), ...routesUnder("/v1/sign-in", values)]) {
        if (isFinal(route)) continue;
        const [method, path] = route;
        const tries =
          method === "GET"
            ? ["?query=%00", "?after=%00", "?before=x", "?handle=%00", "?agent=%00"].map((query) => [
                path + query,
              ])
            : [
                [path, []],
                [path, { name: "\0" }],
                [path, { credential: {} }],
              ];
        for (const attempt of tries)
          expect((await cast.owner.send(method, ...attempt)).status, `${method} ${attempt[0]}`).toBeLessThan(
            500,
          );
      }
    }
  });

  it("limits an account's calls, and lets nothing be cached", async () => {
    const person = await (await world.instance({ CALLS_PER_MINUTE: "600" })).person("eager");
    expect((await person.send("GET", "/aliases")).headers.get("cache-control")).toBe("no-store");
    for (let calls = 0; calls < 60; calls++) await person.send("POST", "/nothing");
    expect((await person.refused("POST", "/recovery-codes")).code).toBe("RATE_LIMITED");
    await person.ok("GET", "/aliases");
    for (let calls = 63; calls < 1_200; calls++) await person.send("GET", "/nothing");
    expect(await person.refused("GET", "/aliases")).toMatchObject({ code: "RATE_LIMITED", retry_after: 60 });
  });
});
