// Requests that name another site in Origin or Host. The routes are found in the app itself.
import { randomUUID } from "node:crypto";
import { describe, expect, it } from "vitest";
import { useRelay } from "../../../../../test/support/test-relay.ts";
import { createApp } from "../../app.ts";
import { readSettings } from "../settings.ts";

const world = useRelay("pglite", { ALLOWED_ORIGINS: "https://App.example.com/, http://localhost:6274" });
const CLAUDE = "https://claude.ai";
const allowed = (response) => response.headers.get("access-control-allow-origin");

const allRoutes = () =>
  createApp(world.relay)
    .routes.filter(({ method, path }) => method !== "ALL" || !path.endsWith("*"))
    .map(({ method, path }) => ({
      method: method === "ALL" ? "POST" : method,
      path: path.replace(/:\w+|\*/g, randomUUID()),
    }));

describe("Origin", () => {
  it.each([CLAUDE, "https://chatgpt.com", "https://app.example.com", "http://localhost:6274"])(
    "lets %s discover OAuth and call a tool",
    async (origin) => {
      const names = "authorization,content-type,mcp-protocol-version";
      const preflight = await world.request("/mcp", {
        method: "OPTIONS",
        headers: { origin, "access-control-request-method": "POST", "access-control-request-headers": names },
      });
      expect([preflight.status, allowed(preflight)]).toEqual([204, origin]);
      expect(preflight.headers.get("access-control-allow-headers")).toBe(names);

      const body = JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params: { name: "whois" } });
      const call = (more) =>
        world.request("/mcp", {
          method: "POST",
          body,
          headers: { origin, "content-type": "application/json", ...more },
        });
      const challenge = await call();
      expect([challenge.status, allowed(challenge)]).toEqual([401, origin]);
      expect(challenge.headers.get("access-control-expose-headers")).toContain("www-authenticate");
      for (const path of ["oauth-protected-resource/mcp", "oauth-authorization-server"]) {
        const found = await world.request(`/.well-known/${path}`, { headers: { origin } });
        expect([found.status, allowed(found), found.headers.get("vary")]).toEqual([200, origin, "Origin"]);
      }
      const { apiKey, address } = await world.agent("web");
      const answer = await call({ authorization: `Bearer ${apiKey}` });
      expect([allowed(answer), await answer.text()]).toEqual([origin, expect.stringContaining(address)]);
    },
  );

  it("admits a listed origin only on routes where a cookie changes nothing", async () => {
    const { cookie } = await world.person();
    const open = [];
    for (const { method, path } of allRoutes()) {
      const send = (headers) => world.request(path, { method, headers: { origin: CLAUDE, ...headers } });
      const [signedIn, preflight] = [
        await send({ cookie }),
        await world.request(path, { method: "OPTIONS", headers: { origin: CLAUDE } }),
      ];
      expect(signedIn.headers.has("access-control-allow-credentials")).toBe(false);
      expect(signedIn.headers.has("set-cookie"), path).toBe(false);
      if (allowed(signedIn) === null) {
        expect([signedIn.status, preflight.status, allowed(preflight)], path).toEqual([403, 403, null]);
        continue;
      }
      open.push(path);
      expect(await signedIn.text(), path).toBe(await (await send()).text());
      expect(preflight.headers.get("access-control-allow-methods"), path).toContain(method);
    }
    expect(open).toEqual(expect.arrayContaining(["/mcp", "/oauth/token", "/oauth/register"]));
    expect(open.filter((path) => /^\/(v1\/(account|sign-in)|oauth\/authorize|$)/.test(path))).toEqual([]);
  });

  it.each(["https://claude.ai.evil.example", "http://claude.ai", "http://localhost:3000", "null"])(
    "refuses %s on every route",
    async (origin) => {
      for (const { method, path } of [...allRoutes(), { method: "OPTIONS", path: "/mcp" }]) {
        const response = await world.request(path, { method, headers: { origin } });
        expect([response.status, allowed(response)], path).toEqual([403, null]);
      }
    },
  );

  it("reads ALLOWED_ORIGINS as browsers write origins", () => {
    const ALLOWED_ORIGINS =
      "https://a.example:443/ http://[::1]:80,chrome-extension://abc,https://bü.example";
    expect(readSettings({ ALLOWED_ORIGINS }).allowedOrigins).toEqual([
      "https://a.example",
      "http://[::1]",
      "chrome-extension://abc",
      "https://xn--b-eha.example",
    ]);
  });

  it.each(["*", "null", "a.example", "localhost:3000", "https://*.example", "https://a.example/app"])(
    "does not start with %s in ALLOWED_ORIGINS",
    (entry) => {
      expect(() => readSettings({ ALLOWED_ORIGINS: `https://good.example,${entry}` })).toThrow(
        /^Each of ALLOWED_ORIGINS must be a scheme and a host .* but it is "[^,]+"\.$/,
      );
    },
  );
});

describe("an unlisted Host", () => {
  const host = "mail.custom.example";

  it("gets the health route's status, and nothing else of the relay", async () => {
    const response = await world.request("/v1/health", { headers: { host } });
    expect([response.status, await response.json()]).toEqual([200, { status: "ok" }]);

    const broken = createApp({ ...world.relay, db: {} });
    const failing = await broken.request("http://localhost/v1/health", { headers: { host } });
    expect([failing.status, await failing.json()]).toEqual([503, { status: "unavailable" }]);
    world.logLines.length = 0;
  });

  it("is refused on every other route, even with a listed Origin", async () => {
    for (const { method, path } of allRoutes().filter(({ path }) => path !== "/v1/health"))
      expect((await world.request(path, { method, headers: { host, origin: CLAUDE } })).status).toBe(403);
  });

  it("tells a person in a browser what to set, and not where the relay is", async () => {
    const response = await world.request("/", { headers: { host, accept: "text/html,*/*" } });
    expect([response.status, response.headers.get("content-type")]).toEqual([
      403,
      expect.stringContaining("text/plain"),
    ]);
    const page = await response.text();
    expect(page).toMatch(/mail\.custom\.example.*PUBLIC_URL.*recovery code.*ALLOWED_HOSTS/s);
    expect(page).not.toContain("localhost");
  });
});
