import { once } from "node:events";
import { createServer } from "node:http";
import { exportJWK, generateKeyPair, SignJWT, UnsecuredJWT } from "jose";
import { afterAll, beforeAll, expect, it } from "vitest";
import { describeOnBothDrivers } from "../../../../../test/support/databases.ts";
import { useRelay } from "../../../../../test/support/test-relay.ts";

describeOnBothDrivers("a configured issuer's JWTs", (driver) => {
  const world = useRelay(driver);
  const issuer = {};

  beforeAll(async () => {
    issuer.keys = await generateKeyPair("ES256");
    const jwks = JSON.stringify({ keys: [{ ...(await exportJWK(issuer.keys.publicKey)), kid: "one" }] });
    issuer.server = createServer((request, response) => {
      response.writeHead(request.url === "/auth/v1/.well-known/jwks.json" ? 200 : 404).end(jwks);
    }).listen(0, "127.0.0.1");
    await once(issuer.server, "listening");
    issuer.env = {
      JWT_ISSUER: `http://127.0.0.1:${issuer.server.address().port}/auth/v1`,
      JWT_AUDIENCE: "authenticated",
    };
    issuer.open = await world.instance({ ...issuer.env, SIGNUP: "open" });
    issuer.closed = await world.instance(issuer.env);
  });
  afterAll(() => issuer.server.close());

  const claimsOf = (claims) => ({
    iss: issuer.env.JWT_ISSUER,
    aud: "authenticated",
    exp: world.now / 1000 + 60,
    ...claims,
  });
  const jwt = (claims, key = issuer.keys.privateKey, alg = "ES256") =>
    new SignJWT(claimsOf(claims)).setProtectedHeader({ alg, kid: "one" }).sign(key);
  const bearer = (relay, token) => relay.visitor({ headers: { authorization: `Bearer ${token}` } });

  it("make one account for each subject where sign-up is open, whatever name they claim", async () => {
    const existing = await world.person("existing");
    await existing.agent("private");
    const first = bearer(issuer.open, await jwt({ sub: "user-1", email: existing.name }));
    const lists = await Promise.all([1, 2, 3].map(() => first.ok("GET", "/agents")));
    expect(lists.flatMap(({ items }) => items)).toEqual([]);
    await first.ok("POST", "/agents", { handle: "by-jwt" });
    expect(
      (await bearer(issuer.closed, await jwt({ sub: "user-1" })).ok("GET", "/agents")).items,
    ).toHaveLength(1);

    const second = bearer(issuer.open, await jwt({ sub: "user-2", email: "owner" }));
    expect((await second.ok("GET", "/agents")).items).toEqual([]);
    expect((await second.refused("GET", "/relay")).code).toBe("FORBIDDEN");
    expect((await second.refused("POST", "/v1/tools/whois")).code).toBe("UNAUTHORIZED");
  });

  it("otherwise need an invitation, or a link from a signed-in account", async () => {
    const owner = await issuer.closed.person();
    const guest = bearer(issuer.closed, await jwt({ sub: "guest" }));
    expect((await guest.refused("GET", "/agents")).message).toContain("by invitation");
    const invitation = new URL((await owner.ok("POST", "/relay/invitations", {})).url).hash.slice(1);
    await guest.ok("POST", "/v1/sign-in/join", { name: "jwt guest", invitation });
    await bearer(issuer.closed, await jwt({ sub: "guest" })).ok("GET", "/agents");

    expect((await owner.refused("POST", "/identities", { jwt: await jwt({ sub: "guest" }) })).code).toBe(
      "HANDLE_TAKEN",
    );
    await owner.ok("POST", "/identities", { jwt: await jwt({ sub: "boss" }) });
    const boss = bearer(issuer.closed, await jwt({ sub: "boss" }));
    await boss.ok("GET", "/relay");
    await owner.ok("DELETE", `/identities/${(await owner.ok("GET", "/sign-in-methods")).identities[0].id}`);
    expect((await boss.refused("GET", "/relay")).code).toBe("UNAUTHORIZED");
  });

  it("are refused with a wrong key, issuer, audience, time or algorithm, and nothing is stored", async () => {
    const sub = "forger";
    const refusals = [
      [await jwt({ sub }, (await generateKeyPair("ES256")).privateKey), "not signed by"],
      [await jwt({ sub }, new Uint8Array(32), "HS256"), "not signed by"],
      [new UnsecuredJWT(claimsOf({ sub })).encode(), "not signed by"],
      ["a.b.c", "not signed by"],
      [await jwt({ sub, iss: "https://other.example" }), '"iss"'],
      [await jwt({ sub, aud: "anon" }), '"aud"'],
      [await jwt({ sub, exp: world.now / 1000 - 6 }), "expired"],
      [await jwt({ sub, exp: undefined }), '"exp"'],
      [await jwt({ sub, nbf: world.now / 1000 + 30 }), '"nbf"'],
      [await jwt({}), '"sub"'],
      [await jwt({ sub: "a\0b" }), '"sub"'],
    ];
    const before = await world.dump();
    for (const [token, reason] of refusals) {
      expect(await bearer(issuer.open, token).refused("GET", "/agents")).toMatchObject({
        code: "UNAUTHORIZED",
        message: expect.stringContaining(reason),
      });
    }
    expect((await bearer(world, await jwt({ sub })).refused("GET", "/agents")).code).toBe("UNAUTHORIZED");
    expect(await world.dump()).toBe(before);
  });

  it("are not blamed when the issuer's keys cannot be fetched", async () => {
    const broken = await world.instance({ ...issuer.env, JWT_JWKS_URL: `${issuer.env.JWT_ISSUER}/missing` });
    expect((await bearer(broken, await jwt({ sub: "user-1" })).refused("GET", "/agents")).code).toBe(
      "UNAVAILABLE",
    );
    expect(world.logLines.splice(0).join()).toContain("jwks.failed");
  });
});
