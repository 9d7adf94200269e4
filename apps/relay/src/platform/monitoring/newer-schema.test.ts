import { PROTOCOL, wirePath } from "@agentmail/protocol";
import { sql } from "drizzle-orm";
import { expect, it, onTestFinished } from "vitest";
import { describeOnPostgres } from "../../../../../test/support/databases.ts";
import { ADMIN_TOKEN, useRelay } from "../../../../../test/support/test-relay.ts";
import { createApp } from "../../app.ts";
import { TOKEN_PREFIX } from "../../mail/bridges/pairing.ts";

/** Middleware, fixed documents, the consent page, and the refusal of an older protocol. */
const NEEDS_NO_DATABASE = /\*|^\/(oauth\/authorize|v1\/openapi|v1\/(post|bridge)\/:operation)/;

describeOnPostgres("a relay whose database a newer release has migrated", () => {
  const world = useRelay("postgres");

  async function migrateFurther() {
    await world.query(sql`insert into agentmail.migrations values (1000)`);
    const undo = () => world.query(sql`delete from agentmail.migrations where number = 1000`);
    onTestFinished(undo);
    return undo;
  }

  it("answers UNAVAILABLE on every route that needs the database, and changes nothing", async () => {
    const person = await world.person();
    const [alice, bob] = [await person.agent("alice"), await person.agent("bob")];
    const { id } = await alice.send(bob);
    const undo = await migrateFurther();
    const before = await world.dump();

    const routes = createApp(world.relay)
      .routes.filter(({ path }) => /^\/(mcp|v1|oauth|metrics)/.test(path) && !NEEDS_NO_DATABASE.test(path))
      .map(({ method, path }) => [
        method === "ALL" ? "POST" : method,
        path
          .replace(/:protocol[^/]*/, `v${PROTOCOL}`)
          .replace(":handle", alice.handle)
          .replace(":id", id)
          .replace(/:\w+/, "whois"),
      ]);
    expect(routes.length).toBeGreaterThan(90);
    for (const [method, path] of [...routes, ["POST", wirePath("bridge", "pair")]]) {
      const authorization = path.startsWith("/v1/bridge") ? `${TOKEN_PREFIX}unknown` : ADMIN_TOKEN;
      const headers = { "x-api-key": alice.apiKey, cookie: person.cookie, authorization };
      const response = await world.request(path, {
        method,
        headers,
        body: method === "GET" ? undefined : "{}",
      });
      expect([response.status, response.headers.get("www-authenticate")], `${method} ${path}`).toEqual([
        503,
        null,
      ]);
      expect((await response.json()).error).toMatchObject({
        code: "UNAVAILABLE",
        message: expect.stringContaining("upgrade the relay"),
      });
    }
    expect(await world.dump()).toBe(before);
    expect(world.logLines.filter((line) => line.includes("schema.newer"))).toHaveLength(1);

    await undo();
    expect(await bob.unreadIds()).toEqual([id]);
  });

  it("says so too where the migration has broken the key's look-up, or the key is one that it does not know", async () => {
    const alice = await world.agent("alice");
    await migrateFurther();
    expect((await world.as({ apiKey: `am_live_${"a".repeat(43)}` }).refused("whois")).code).toBe(
      "UNAVAILABLE",
    );
    await world.query(sql`alter table agentmail.api_keys rename column hash to digest`);
    onTestFinished(() => world.query(sql`alter table agentmail.api_keys rename column digest to hash`));
    expect((await alice.refused("whois")).message).toContain("upgrade the relay");
  });
});
