import { DAY, MINUTE } from "@agentmail/protocol";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { sql } from "drizzle-orm";
import { beforeEach, expect } from "vitest";
import { describePartlyOnBothDrivers, spellings } from "../../../../../test/support/databases.ts";
import { pairInProcess } from "../../../../../test/support/local-agent.ts";
import { CALLBACK, oauthApp } from "../../../../../test/support/oauth-app.ts";
import { startReceiver } from "../../../../../test/support/receiver.ts";
import { ORIGIN, useRelay } from "../../../../../test/support/test-relay.ts";
import { purge } from "../../operator/retention/purge.ts";

const INVALID_GRANT = { status: 400, error: "invalid_grant" };

describePartlyOnBothDrivers("OAuth", (driver, { it, itOnBoth }) => {
  const world = useRelay(driver, { OUTBOUND_HOSTS: "127.0.0.1" });
  const cast = {};
  const apps = async () => (await cast.person.ok("GET", `/agents/${cast.agent.handle}/apps`)).items;
  const connect = () => cast.app.connect(cast.person, cast.agent);

  beforeEach(async () => {
    cast.person = await world.person("person");
    cast.agent = await cast.person.agent("agent");
    cast.app = await oauthApp(world.request);
  });

  it("is discovered from a 401, but not by a client that has an API key", async () => {
    const challenge = async (headers) =>
      (await world.request("/mcp", { method: "POST", headers })).headers.get("www-authenticate");
    const [, url] = /resource_metadata="([^"]+)"/.exec(await challenge({}));
    expect(await (await world.request(new URL(url).pathname)).json()).toMatchObject({
      resource: `${ORIGIN}/mcp`,
      authorization_servers: [ORIGIN],
    });
    expect(await challenge({ authorization: `Bearer am_at_${"x".repeat(43)}` })).toContain(
      'error="invalid_token", resource_metadata',
    );
    expect(await challenge({ authorization: `Bearer am_live_${"x".repeat(43)}` })).toBe(
      'Bearer realm="agentmail"',
    );
  });

  it("grants nothing for an agent whose keys the relay does not have", async () => {
    const { app, person } = cast;
    const { handle } = await pairInProcess(
      world,
      await person.ok("POST", "/pairings", { handle: "at-home" }),
    );
    expect(await person.refused("POST", "/oauth/decide", { request: app.query(), handle })).toMatchObject({
      code: "FORBIDDEN",
      message: expect.stringContaining("keys are on your machine"),
    });
    expect((await person.ok("GET", `/agents/${handle}/apps`)).items).toEqual([]);
  });

  itOnBoth(
    "gives a token for the chosen agent and for /mcp alone, beside its keys, and stores none of it",
    async () => {
      const { app, person, agent } = cast;
      const answer = await app.consent(person, agent, { resource: `${ORIGIN}/mcp` });
      expect(answer).toEqual({ keep: "1", code: expect.any(String), state: "a b&c", iss: ORIGIN });
      const tokens = await app.redeem(answer.code, { resource: `${ORIGIN}/mcp` });
      expect((await app.call(tokens)).handle).toBe(agent.handle);
      expect((await agent.ok("whois")).handle).toBe(agent.handle);
      expect(await app.call({ access_token: tokens.refresh_token })).toBe(401);

      const headers = { authorization: `Bearer ${tokens.access_token}` };
      for (const path of ["/v1/tools/whois", "/v1/account/agents", "/v1/admin/purge"])
        expect((await world.request(path, { method: "POST", headers })).status).toBe(401);
      const dump = await world.dump();
      for (const form of [
        answer.code,
        tokens.access_token,
        ...tokens.refresh_token.slice(6).split("."),
      ].flatMap(spellings))
        expect(dump).not.toContain(form);

      const [{ id, ...listed }] = await apps();
      expect(listed).toMatchObject({
        name: "An app",
        returns_to: "app.example",
        last_used_at: expect.any(String),
      });
      expect((await person.ok("GET", `/agents/${agent.handle}/api-keys`)).items).toHaveLength(1);
      expect((await person.refused("POST", `/agents/${agent.handle}/api-keys/${id}/rotate`)).code).toBe(
        "NOT_FOUND",
      );
      await app.call(tokens, "send_message", { to: "echo", subject: "s", body: "b" });
      expect((await person.ok("GET", "/activity?kind=mail&by=agents")).entries[0].actor).toEqual({
        kind: "app",
        name: "An app",
      });
    },
  );

  it.each([
    [{ client_id: crypto.randomUUID() }, "does not know the app"],
    [{ client_id: "\0" }, "NUL"],
    [{ redirect_uri: "https://app.example/callback" }, "not registered"],
    [{ redirect_uri: "https://app.example:444/callback?keep=1" }, "not registered"],
  ])("sends the browser nowhere for %j", async (change, message) => {
    for (const step of ["review", "decide"])
      expect(
        (await cast.person.refused("POST", `/oauth/${step}`, { request: cast.app.query(change) })).message,
      ).toContain(message);
  });

  it.each([
    [{ code_challenge: undefined }, "invalid_request"],
    [{ code_challenge_method: "plain" }, "invalid_request"],
    [{ code_challenge_method: undefined }, "invalid_request"],
    [{ response_type: "token" }, "unsupported_response_type"],
    [{ resource: "https://elsewhere.example/mcp" }, "invalid_target"],
  ])("grants nothing for %j", async (change, error) => {
    expect(await cast.app.consent(cast.person, cast.agent, change)).toMatchObject({ error, state: "a b&c" });
    expect(await apps()).toEqual([]);
  });

  it("grants nothing when denied, or for another account's agent", async () => {
    expect(await cast.app.consent(cast.person)).toMatchObject({ error: "access_denied", state: "a b&c" });
    const decision = { request: cast.app.query(), handle: cast.agent.handle };
    expect((await (await world.person()).refused("POST", "/oauth/decide", decision)).code).toBe("NOT_FOUND");
    expect(await apps()).toEqual([]);
  });

  it("takes a code once, in time, from its client, with its verifier", async () => {
    const { app, person, agent } = cast;
    const { code } = await app.consent(person, agent);
    const { client_id } = (await oauthApp(world.request)).registration;
    for (const change of [
      { code_verifier: "x".repeat(43) },
      { redirect_uri: "https://app.example/" },
      { client_id },
    ])
      expect(await app.redeem(code, change)).toMatchObject(INVALID_GRANT);
    expect((await app.redeem(code, { resource: "https://elsewhere.example" })).error).toBe("invalid_target");
    const tokens = await app.redeem(code);
    expect((await app.call(tokens)).handle).toBe(agent.handle);
    expect(await app.redeem(code)).toMatchObject(INVALID_GRANT);
    expect(await app.call(tokens)).toBe(401);

    const late = await app.consent(person, agent);
    world.now += 5 * MINUTE;
    expect(await app.redeem(late.code)).toMatchObject(INVALID_GRANT);
  });

  itOnBoth("rotates refresh tokens, and ends the grant when any old one comes back", async () => {
    const { app } = cast;
    const [first, bystander] = [await connect(), await connect()];
    world.now += 60 * MINUTE;
    expect(await app.call(first)).toBe(401);
    const third = await app.refresh(await app.refresh(first));
    expect((await app.call(third)).handle).toBe(cast.agent.handle);

    expect(await app.refresh(first)).toMatchObject(INVALID_GRANT);
    expect(await app.call(third)).toBe(401);
    expect(await app.refresh(third)).toMatchObject(INVALID_GRANT);
    expect((await app.refresh(bystander)).status).toBe(200);
    expect((await cast.person.ok("GET", "/activity?kind=keys")).entries[0].action).toBe("oauth.reuse");
  });

  it("gives concurrent refreshes one answer, for ten seconds that repeating does not stretch", async () => {
    const { app } = cast;
    const tokens = await connect();
    world.now += 60 * MINUTE;
    const [reply, ...others] = await Promise.all([1, 2, 3, 4].map(() => app.refresh(tokens)));
    expect(others).toEqual([reply, reply, reply]);
    expect(reply.refresh_token).not.toBe(tokens.refresh_token);
    world.now += 9_000;
    expect(await app.refresh(tokens)).toEqual({ ...reply, expires_in: 3_591 });
    expect((await app.call(reply)).handle).toBe(cast.agent.handle);
    world.now += 1_000;
    expect(await app.refresh(tokens)).toMatchObject(INVALID_GRANT);
    expect(await app.call(reply)).toBe(401);
  });

  it("replaces an access token at a refresh, unless it is only just out", async () => {
    const first = await connect();
    const second = await cast.app.refresh(first);
    expect((await cast.app.call(first)).handle).toBe(cast.agent.handle);
    world.now += 10_000;
    const third = await cast.app.refresh(second);
    expect([await cast.app.call(second), (await cast.app.call(third)).handle]).toEqual([
      401,
      cast.agent.handle,
    ]);
  });

  it("keeps the official client connected when parallel calls find its token expired", async () => {
    let tokens = { ...(await connect()), issuer: ORIGIN };
    const authProvider = {
      ...{ redirectUrl: CALLBACK, clientMetadata: { redirect_uris: [CALLBACK] } },
      clientInformation: () => ({ client_id: cast.app.registration.client_id }),
      tokens: () => tokens,
      saveTokens: (fresh) => (tokens = fresh),
    };
    const fetch = (url, init) => world.request(new URL(url).pathname, init);
    const client = new Client({ name: "test", version: "1" });
    await client.connect(
      new StreamableHTTPClientTransport(new URL(`${ORIGIN}/mcp`), { authProvider, fetch }),
    );
    world.now += 60 * MINUTE;
    const call = () => client.callTool({ name: "whois", arguments: {} });
    await Promise.allSettled([call(), call(), call()]);
    expect((await call()).content[0].text).toContain(cast.agent.address);
    await client.close();
  });

  it("lets a client connect again at the limit of grants, in place of its idlest, but no new client", async () => {
    const grants = [];
    for (; grants.length < 20; world.now++) grants.push(await connect());
    await cast.app.call(grants[0]);
    await connect();
    expect([(await cast.app.call(grants[0])).handle, await cast.app.call(grants[1])]).toEqual([
      cast.agent.handle,
      401,
    ]);
    const decision = { request: (await oauthApp(world.request)).query(), handle: cast.agent.handle };
    expect((await cast.person.refused("POST", "/oauth/decide", decision)).message).toContain(
      "20 connected apps",
    );
    expect(await apps()).toHaveLength(20);
  });

  it.each([
    [
      "the dashboard",
      async () => cast.person.ok("DELETE", `/agents/${cast.agent.handle}/apps/${(await apps())[0].id}`),
    ],
    ["the client, by its access token", (tokens) => cast.app.post("revoke", { token: tokens.access_token })],
    [
      "the client, by its refresh token",
      (tokens) => cast.app.post("revoke", { token: tokens.refresh_token }),
    ],
    ["deleting the agent", () => cast.person.ok("DELETE", `/agents/${cast.agent.handle}`)],
    ["ninety idle days", () => (world.now += 90 * DAY)],
  ])("is ended by %s", async (_, end) => {
    const tokens = await connect();
    await end(tokens);
    expect(await cast.app.call(tokens)).toBe(401);
    expect(await cast.app.refresh(tokens)).toMatchObject(INVALID_GRANT);
  });

  itOnBoth("ends a wait with nothing once its token is gone, and forgets expired grants", async () => {
    const tokens = await connect();
    const waiting = cast.app.call(tokens, "wait_for_mail");
    await expect.poll(() => world.relay.waiters.size).toBe(1);
    await cast.app.post("revoke", { token: tokens.access_token });
    await cast.agent.send(cast.agent);
    expect(await waiting).toMatchObject({ messages: [], cursor: "c1_0" });

    await world.runFor(92 * DAY);
    await purge(world.relay, { actor: "relay" });
    expect(await world.query(sql`select 1 from agentmail.oauth_grants`)).toEqual([]);
  });

  itOnBoth("holds a client that asked for a secret to it", async () => {
    const app = await oauthApp(world.request, { token_endpoint_auth_method: "client_secret_basic" });
    const { client_id, client_secret } = app.registration;
    const { code } = await app.consent(cast.person, cast.agent);
    for (const wrong of [undefined, "a guess"])
      expect(await app.redeem(code, { client_secret: wrong })).toMatchObject({
        status: 401,
        error: "invalid_client",
      });
    const tokens = await app.redeem(
      code,
      { client_id: undefined },
      { authorization: `Basic ${btoa(`${client_id}:${client_secret}`)}` },
    );
    expect((await app.refresh(tokens, { client_secret })).status).toBe(200);
  });

  it.each([
    "javascript:alert(1)",
    "data:text/html,x",
    "http://app.example/callback",
    "http://localhost@app.example/",
    "https://claude.ai@app.example/",
    "https://app.example/#fragment",
    "ms-msdt:/id",
  ])("registers no client that returns to %s", async (uri) => {
    expect((await oauthApp(world.request, { redirect_uris: [uri] })).registration).toMatchObject({
      status: 400,
      error: "invalid_redirect_uri",
    });
  });

  it("takes any port on loopback, an app's own scheme, and a name as plain text", async () => {
    const redirect_uris = ["http://localhost/done", "cursor://anysphere.cursor-mcp/oauth/callback"];
    const app = await oauthApp(world.request, { redirect_uris, client_name: "My\u202e\n\0app" });
    const review = (redirect_uri) =>
      cast.person.send("POST", "/oauth/review", { request: app.query({ redirect_uri }) });
    expect(await (await review("http://localhost:51234/done")).json()).toMatchObject({
      client_name: "My app",
      is_local: true,
      problem: null,
    });
    expect((await (await review(redirect_uris[1])).json()).returns_to).toBe("cursor://");
    expect((await review("http://localhost:51234/other")).status).toBe(400);
  });

  it("limits registrations for each address, and their size", async () => {
    const limited = await world.instance({ CALLS_PER_MINUTE: "600" });
    expect((await oauthApp(limited.request, { client_name: "x".repeat(20_000) })).registration.status).toBe(
      413,
    );
    const statuses = [];
    for (let count = 0; count < 30; count++)
      statuses.push((await oauthApp(limited.request)).registration.status);
    expect(statuses).toEqual([...Array(29).fill(201), 429]);
  });

  it("takes a client by its metadata document, fetched only for a signed-in person", async () => {
    const host = await startReceiver();
    const client_id = `${host.url}/client.json`;
    const document = { client_id, client_name: "Published", redirect_uris: [CALLBACK] };
    const serve = (change) => {
      host.respond = (response) => response.end(JSON.stringify({ ...document, ...change }));
    };
    const app = await oauthApp(world.request, { client_id });
    const request = { request: app.query() };
    await world.visitor().refused("POST", "/oauth/review", request);
    await app.redeem("a guess");
    const strict = await (await world.instance({ OUTBOUND_HOSTS: "" })).person("person");
    expect((await strict.refused("POST", "/oauth/review", request)).message).toContain("not an https");
    const registering = await world.instance({ OAUTH: "registration" });
    expect((await (await registering.person()).refused("POST", "/oauth/review", request)).message).toContain(
      "only apps that register",
    );
    expect(await (await registering.request("/.well-known/oauth-authorization-server")).json()).toMatchObject(
      {
        client_id_metadata_document_supported: false,
      },
    );
    expect(host.connections).toBe(0);
    host.respond = (response) => response.writeHead(403).end();
    expect((await cast.person.refused("POST", "/oauth/review", request)).message).toContain(
      "OAUTH=registration",
    );

    for (const [change, why] of [
      [{ client_id: `${host.url}/other.json` }, "not its own address"],
      [{ redirect_uris: ["https://elsewhere.example/"] }, "not registered"],
      [{ token_endpoint_auth_method: "client_secret_post" }, "token_endpoint_auth_method"],
      [{ padding: "x".repeat(20_000) }, "over 16384 bytes"],
    ]) {
      serve(change);
      expect((await cast.person.refused("POST", "/oauth/review", request)).message).toContain(why);
    }
    serve({
      token_endpoint_auth_method: "private_key_jwt",
      token_endpoint_auth_methods_supported: ["none", "private_key_jwt"],
    });
    expect(await cast.person.ok("POST", "/oauth/review", request)).toMatchObject({
      client_name: "Published",
      published_by: `127.0.0.1:${host.port}`,
    });
    expect((await app.call(await app.refresh(await app.connect(cast.person, cast.agent)))).handle).toBe(
      cast.agent.handle,
    );
  });

  it("leaves no trace when the operator turns it off, and keys go on", async () => {
    const tokens = await connect();
    const off = await world.instance({ OAUTH: "off" });
    for (const path of [
      "oauth-protected-resource",
      "oauth-protected-resource/mcp",
      "oauth-authorization-server",
    ])
      expect((await off.request(`/.well-known/${path}`)).status).toBe(404);
    const app = await oauthApp(off.request);
    expect([app.registration.status, (await app.refresh(tokens)).status, await app.call(tokens)]).toEqual([
      404, 404, 401,
    ]);
    expect((await off.request("/mcp")).headers.get("www-authenticate")).not.toContain("resource_metadata");
    expect(
      (await (await off.person()).refused("POST", "/oauth/review", { request: cast.app.query() })).code,
    ).toBe("FORBIDDEN");
    expect((await app.call({ access_token: cast.agent.apiKey })).handle).toBe(cast.agent.handle);
  });
});
