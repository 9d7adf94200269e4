import { ACCOUNT_ROUTES, DAY, formatTime } from "@agentmail/protocol";
import { expect, it } from "vitest";
import { describeOnBothDrivers } from "../../../../../test/support/databases.ts";
import { pairInProcess } from "../../../../../test/support/local-agent.ts";
import { enrol } from "../../../../../test/support/passkey-holder.ts";
import { ADMIN_TOKEN, useRelay } from "../../../../../test/support/test-relay.ts";
import { createApp } from "../../app.ts";

describeOnBothDrivers("an account token", (driver) => {
  const world = useRelay(driver);
  const bearing = (token) => world.visitor({ headers: { authorization: `Bearer ${token}` } });
  async function withToken(more) {
    const person = await world.person("maker");
    const { id, token } = await person.ok("POST", "/tokens", { name: "help desk", ...more });
    return { person, id, token, program: bearing(token) };
  }

  it("is shown once, notes its use and its acts, and stops when it is revoked", async () => {
    const { person, id, token, program } = await withToken();
    expect(token).toMatch(/^am_acct_[0-9A-Za-z]{43}$/);
    expect(await world.dump()).not.toContain(token.slice(8));
    const { handle } = await program.ok("POST", "/agents", { handle: "ticket-1" });
    expect((await person.ok("GET", "/tokens")).items).toMatchObject([
      { id, hint: token.slice(-4), last_used_at: formatTime(world.now), expires_at: null },
    ]);
    await person.ok("DELETE", `/tokens/${id}`);
    expect((await program.refused("GET", "/agents")).code).toBe("UNAUTHORIZED");
    expect((await person.ok("GET", "/activity?by=tokens")).entries).toContainEqual(
      expect.objectContaining({
        action: "agent.create",
        handle,
        actor: { kind: "token", name: "help desk" },
      }),
    );
    expect((await person.ok("GET", "/activity")).entries[0]).toMatchObject({
      action: "token.revoke",
      target_name: "help desk",
    });
  });

  it("ends at its time, with its account, and not in the past", async () => {
    const { person, program } = await withToken({ expires_at: formatTime(world.now + DAY) });
    await program.ok("GET", "/agents");
    world.now += DAY;
    expect((await program.refused("GET", "/agents")).message).toContain("expired");
    expect(
      (await person.refused("POST", "/tokens", { name: "old", expires_at: formatTime(world.now) })).field,
    ).toBe("expires_at");
    const other = await withToken();
    await other.program.ok("PUT", "/webhook", { url: "https://example.com/hook" });
    await other.person.ok("DELETE", "", { name: other.person.name });
    expect((await other.program.refused("GET", "/agents")).code).toBe("UNAUTHORIZED");
  });

  it("gets 403 on every route that is not declared for it, and changes nothing there", async () => {
    const { token } = await (await world.person()).ok("POST", "/tokens", { name: "of the relay's owner" });
    const program = bearing(token);
    const { handle } = await program.ok("POST", "/agents", { handle: "swept" });
    const declared = Object.values(ACCOUNT_ROUTES).map(
      ({ method, path }) => `${method} /v1/account${path.replace(/\{(\w+)\}/g, ":$1")}`,
    );
    const routes = createApp(world.relay)
      .routes.map(({ method, path }) => `${method} ${path}`)
      .filter((route) => /^(?!ALL)\w+ \/v1\/account/.test(route));
    expect(declared.filter((route) => !routes.includes(route))).toEqual([]);
    const others = routes.filter((route) => !declared.includes(route) && route !== "GET /v1/account/events");
    expect(others.length).toBeGreaterThan(80);
    const before = await world.dump();
    for (const route of [...others, "GET /agents/%68uman", "PUT /agents/human/webhook"]) {
      const [method, path] = route.replace(":handle", handle).replace(/:\w+/g, "any").split(" ");
      expect(
        (await program.refused(method, path, method === "GET" ? undefined : {})).message,
        route,
      ).toContain("manages only");
    }
    expect(await world.dump()).toBe(before);
    for (const path of ["/v1/tools/whois", "/v1/admin/purge"])
      expect((await program.refused("POST", path, {})).code).toBe("UNAUTHORIZED");
  });

  it("can narrow a supervised account, and not loosen it even with the owner's passkey check", async () => {
    const { person, program } = await withToken();
    const agent = await person.agent("guarded", { sendPolicy: "always" });
    const owner = await enrol(person);
    const proof = await owner.check();
    const path = `/agents/${agent.handle}`;
    for (const [method, route, body] of [
      ["POST", "/agents", { handle: "free-one" }],
      ["PATCH", path, { send_policy: "free" }],
      ["POST", `${path}/api-keys`, { name: "more" }],
      ["POST", `${path}/contacts`, { address: "echo", contact: true }],
      ["PUT", "/webhook", { url: "https://example.com" }],
    ])
      expect((await program.refused(method, route, body, proof)).message).toContain("a token cannot give");
    await program.ok("PATCH", path, { paused: true, isolated: true });
    expect((await person.refused("POST", "/tokens", { name: "second" })).field).toBe("passkey_check");
  });

  it("gives the operator no key again once the account is supervised", async () => {
    const { person } = await withToken();
    const order = [
      "POST",
      "/v1/admin/agents",
      { handle: "made-early", account: person.name },
      { "idempotency-key": "1" },
    ];
    await bearing(ADMIN_TOKEN).ok(...order);
    await person.agent("guarded", { sendPolicy: "always" });
    await enrol(person);
    expect((await bearing(ADMIN_TOKEN).refused(...order)).code).toBe("HANDLE_TAKEN");
  });

  it("makes a closed local agent in its own name, and takes its unused codes with it", async () => {
    const { person, id, program } = await withToken();
    await pairInProcess(
      world,
      await program.ok("POST", "/pairings", { handle: "paired-one", isolated: true }),
    );
    expect(await program.ok("GET", "/agents/paired-one")).toMatchObject({ isolated: true });
    expect((await person.ok("GET", "/activity?by=tokens")).entries.map(({ action }) => action)).toContain(
      "agent.create",
    );
    const once = { "idempotency-key": "1" };
    const { code } = await program.ok("POST", "/pairings", { handle: "paired-two" }, once);
    expect((await program.refused("POST", "/pairings", { handle: "paired-three" }, once)).code).toBe(
      "IDEMPOTENCY_CONFLICT",
    );
    await person.ok("DELETE", `/tokens/${id}`);
    expect((await world.visitor().send("POST", "/v1/pair/preview", { code })).ok).toBe(false);
  });

  it.each([
    ["/agents", async () => (await withToken()).program, "by-token"],
    ["/v1/admin/agents", () => bearing(ADMIN_TOKEN), "by-admin"],
  ])("makes an agent once for an Idempotency-Key, at %s", async (path, caller, handle) => {
    const program = await caller();
    const create = (body, key = "customer 7") =>
      program.send("POST", path, body, { "idempotency-key": key }).then((answer) => answer.json());
    const [first, second] = await Promise.all([create({ handle }), create({ handle })]);
    expect([second, await create({ handle })]).toEqual([first, first]);
    expect((await world.as({ apiKey: first.api_key }).ok("whois")).address).toBe(first.address);
    expect((await create({ handle: `${handle}-2` })).error.code).toBe("IDEMPOTENCY_CONFLICT");
    if (path === "/agents")
      expect((await create({ handle, isolated: true })).error.code).toBe("IDEMPOTENCY_CONFLICT");
    expect((await create({ handle }, "another")).error.code).toBe("HANDLE_TAKEN");
  });
});
