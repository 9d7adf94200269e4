// Data that earlier releases stored. Never regenerate the fixtures: make the code open them.
import { readFileSync } from "node:fs";
import { open } from "node:fs/promises";
import { join } from "node:path";
import { openEmbedded } from "@agentmail/db/embedded";
import { migrate } from "@agentmail/db/migrate";
import { connectToPostgres } from "@agentmail/db/postgres";
import { sql } from "drizzle-orm";
import { expect, it, onTestFinished } from "vitest";
import { restoreBackup } from "../../apps/relay/src/node/backup/restore.ts";
import recorded from "../fixtures/first-schema.json";
import {
  copyEmbeddedDatabase,
  createPostgresDatabase,
  describeOnBothDrivers,
  openTestDatabase,
  query,
  scratchFolder,
} from "../support/databases.ts";
import { useRelay } from "../support/test-relay.ts";

const ENCRYPTION_KEY = recorded.encryption_key;

/** The one answer that has changed on purpose: mail that was deleted unread used to stay `stored`. */
for (const sent of recorded.calls.flatMap(({ reply }) => reply.result?.messages ?? []))
  if (sent.status && sent.subject === "Deleted by one side") sent.status = "dropped";

const SHAPE = sql`
  select concat_ws(' ', table_name, column_name, udt_name, is_nullable, column_default, collation_name) as part
    from information_schema.columns where table_schema = 'agentmail'
  union all select indexdef from pg_indexes where schemaname = 'agentmail'
  union all select concat_ws(' ', proname, pg_get_function_arguments(oid), proconfig, regexp_replace(prosrc, '\\s+', ' ', 'g'))
    from pg_proc where pronamespace = 'agentmail'::regnamespace
  order by 1`;

async function firstSchema(driver) {
  const connection = await openTestDatabase(driver);
  const script = `drop schema agentmail cascade; ${readFileSync("test/fixtures/first-schema.sql", "utf8")}`;
  const client = connection.db.$client;
  await (driver === "pglite" ? client.transaction((tx) => tx.exec(script)) : client.unsafe(script).simple());
  await migrate(connection.db, "migrations");
  return connection;
}

async function firstBackup(driver) {
  const env = { ENCRYPTION_KEY, DATA_DIR: scratchFolder() };
  if (driver === "postgres") env.DATABASE_URL = await createPostgresDatabase({ migrated: false });
  else copyEmbeddedDatabase(join(env.DATA_DIR, "database"));
  const file = await open("test/fixtures/backup-version-1.age");
  await restoreBackup(env, file, { migrationsFolder: "migrations", onProgress() {} }).finally(() =>
    file.close(),
  );
  return env.DATABASE_URL
    ? connectToPostgres(env.DATABASE_URL)
    : openEmbedded(join(env.DATA_DIR, "database"));
}

for (const [name, openDatabase] of [
  ["a database of the first schema", firstSchema],
  ["a version 1 backup", firstBackup],
]) {
  describeOnBothDrivers(name, (driver) => {
    const world = useRelay(driver, { ENCRYPTION_KEY }, openDatabase);

    it("gives every answer that it gave then, and takes new mail", async () => {
      world.now = recorded.now;
      for (const { api_key, tool, args, reply } of recorded.calls) {
        const answer = await world.as({ apiKey: api_key }).call(tool, args);
        expect(answer).toMatchObject(reply.error ? { error: { code: reply.error.code } } : reply);
      }
      const { api_key, reply } = recorded.calls.at(-1);
      const planner = world.as({ apiKey: api_key });
      expect((await planner.ok("reply", { id: reply.result.id, body: "Still here" })).thread_id).toBe(
        reply.result.id,
      );
      expect((await (await world.person()).ok("GET", "/agents")).items).toHaveLength(2);
    });

    it("ends with the very schema that a new database gets", async () => {
      const fresh = await openTestDatabase(driver);
      onTestFinished(fresh.close);
      expect(await world.query(SHAPE)).toEqual(await query(fresh.db, SHAPE));
    });
  });
}
