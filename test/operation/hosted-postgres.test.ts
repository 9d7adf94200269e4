// A Postgres set up as hosts do: TLS only, SCRAM, a user who is no superuser, and roles for a public API.
import { randomBytes } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { connectToPostgres, probePostgres } from "@agentmail/db/postgres";
import { sql } from "drizzle-orm";
import { afterAll, beforeAll, expect, inject, it, onTestFinished } from "vitest";
import {
  agentmail,
  createAgentByCommand,
  post,
  relayEnvironment,
  startRelay,
} from "../support/built-relay.ts";
import { selfSignedFor } from "../support/certificate.ts";
import { describeNeeding, describeOnPostgres, query, scratchFolder } from "../support/databases.ts";
import { findPgBouncer, INSTALL_PGBOUNCER, startPgBouncer } from "../support/pgbouncer.ts";
import { findPostgres, startPostgres } from "../support/postgres-server.ts";

const USER = "postgres.projectref";
const PASSWORD = "p@ss/w?rd#1: 100% [é]";

describeOnPostgres("a hosted database", () => {
  const host = { env: { ENCRYPTION_KEY: randomBytes(32).toString("base64") } };
  const urlWith = (search, password = encodeURIComponent(PASSWORD)) =>
    `postgresql://${USER}:${password}@localhost:${host.port}/postgres${search}`;

  beforeAll(async () => {
    const { cert, key } = await selfSignedFor("localhost");
    host.ca = join(scratchFolder(), "ca.crt");
    writeFileSync(host.ca, cert);
    const rules = "host all postgres 127.0.0.1/32 trust\nhostssl all all 127.0.0.1/32 scram-sha-256\n";
    const files = { "server.crt": cert, "server.key": key, "pg_hba.conf": rules };
    host.server = await startPostgres(findPostgres(), { durable: true, files, settings: ["ssl=on"] });
    host.port = new URL(host.server.baseUrl).port;
    host.admin = connectToPostgres(`${host.server.baseUrl}postgres`);
    const setUp = `create role "${USER}" login password '${PASSWORD}'; create role anon; create role authenticated;
      grant create on database postgres to "${USER}"; grant all on schema public to "${USER}", anon, authenticated;
      alter default privileges for role "${USER}" in schema public grant all on tables to anon, authenticated`;
    await host.admin.db.$client.unsafe(setUp).simple();
  });
  afterAll(() => host.admin.close().then(host.server.stop));

  it.each([
    ["no parameter", () => urlWith("")],
    ["its password as typed", () => urlWith("?sslmode=require", PASSWORD)],
    [
      "Neon's parameters, in a psql line",
      () => `psql '${urlWith("?sslmode=require&channel_binding=require")}'`,
    ],
    [
      "other clients' parameters",
      () => urlWith("?pgbouncer=true&connection_limit=1&supa=base-pooler.x&sslmode=no-verify"),
    ],
    ["a verified certificate", () => urlWith(`?sslmode=verify-full&sslrootcert=${host.ca}`)],
  ])("carries mail with an address that has %s", async (name, url) => {
    const env = { ...host.env, DATA_DIR: scratchFolder(), DATABASE_URL: url() };
    const relay = await startRelay(env);
    onTestFinished(() => relay.stop());
    const apiKey = await createAgentByCommand(env, `agent-${name.length}`);
    expect(
      (await post(relay.url, apiKey, "send_message", { to: "echo", subject: "x", body: "x" })).result.status,
    ).toBe("stored");
  });

  it.each([
    [/certificate is not trusted/, () => urlWith("?sslmode=verify-full")],
    [/not without TLS/, () => urlWith("?sslmode=disable")],
    [/password is wrong/, () => urlWith("", "hunter2")],
    [/in place of \[YOUR-PASSWORD\]/, () => urlWith("", "[YOUR-PASSWORD]")],
    [/does not exist/, () => urlWith("?sslrootcert=/no/such/file")],
    [/does not know/, () => urlWith("?made_up=1")],
  ])("is refused in one sentence: %s", async (reason, url) => {
    const { status, stderr } = await agentmail(["migrate"], { DATABASE_URL: url() });
    expect({ status, stderr }).toEqual({ status: 1, stderr: expect.stringMatching(reason) });
    expect(stderr).toMatch(/^agentmail: [^\n]+\.\n$/);
    expect(stderr).not.toMatch(/hunter2|p%40ss|p@ss/);
  });

  it("may be stopped hard and started again under a running relay", async () => {
    const env = { ...host.env, DATA_DIR: scratchFolder(), DATABASE_URL: urlWith("") };
    const relay = await startRelay(env);
    onTestFinished(() => relay.stop());
    const apiKey = await createAgentByCommand(env, "survivor");
    const { id } = (await post(relay.url, apiKey, "send_message", { to: "echo", subject: "x", body: "Kept" }))
      .result;
    const read = () => post(relay.url, apiKey, "read_message", { id });
    await host.server.crash();
    expect([(await read()).error.code, (await fetch(`${relay.url}/v1/health`)).status]).toEqual([
      "UNAVAILABLE",
      503,
    ]);
    await host.server.restart();
    await expect.poll(read).toMatchObject({ result: { body: "Kept" } });
  });

  it("shows its public API's roles nothing, and its doctor notices if that changes", async () => {
    const env = { ...host.env, DATABASE_URL: urlWith("") };
    await agentmail(["migrate"], env);
    const { db } = host.admin;
    const inPublic = sql`select relname from pg_class where relnamespace = 'public'::regnamespace
      union all select proname from pg_proc where pronamespace = 'public'::regnamespace`;
    expect(await query(db, inPublic)).toEqual([]);
    for (const statement of [
      "select * from agentmail.agents",
      "select agentmail.mark_copies('', now(), '', '{}', true)",
    ]) {
      const asAnon = db.transaction((tx) =>
        tx.execute(sql`set local role anon`).then(() => tx.execute(sql.raw(statement))),
      );
      await expect(asAnon).rejects.toMatchObject({ cause: { code: "42501" } });
    }
    expect((await agentmail(["doctor"], env)).status).toBe(0);
    await db.execute(sql`grant usage on schema agentmail to anon`);
    expect(await agentmail(["doctor"], env)).toMatchObject({
      status: 1,
      stdout: expect.stringContaining("is open to anon"),
    });
  });
});

describeNeeding(
  { found: inject("postgresUrl") && findPgBouncer(), install: INSTALL_PGBOUNCER },
  "PgBouncer",
  () => {
    it("is told from Postgres itself, and carries a migration, a backup and a restore", async () => {
      const [source, target] = [await relayEnvironment("postgres"), await relayEnvironment("postgres")];
      const pooler = await startPgBouncer(source.DATABASE_URL);
      onTestFinished(pooler.stop);
      const sessionPooler = await startPgBouncer(source.DATABASE_URL, "session");
      onTestFinished(sessionPooler.stop);
      expect(
        await Promise.all([source.DATABASE_URL, pooler.url, sessionPooler.url].map(probePostgres)),
      ).toEqual([{ prepare: true }, { prepare: false, pooled: true }, { prepare: true, pooled: true }]);

      const env = { ...source, DATABASE_URL: pooler.url };
      const relay = await startRelay(env);
      onTestFinished(() => relay.stop());
      await post(relay.url, await createAgentByCommand(env, "alice"), "send_message", {
        to: "echo",
        subject: "x",
        body: "x",
      });
      const file = join(scratchFolder(), "pooled.backup");
      await agentmail(["backup", file], env);
      const DATABASE_URL = new URL(new URL(target.DATABASE_URL).pathname, pooler.url).href;
      expect(
        JSON.parse((await agentmail(["restore", file, "--json"], { ...env, DATABASE_URL })).stdout),
      ).toMatchObject({ messages: 2, restored: true });
    });
  },
);
