import { appendFileSync, cpSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { generateDrizzleJson, generateMigration } from "drizzle-kit/api";
import { sql } from "drizzle-orm";
import { expect, it, onTestFinished } from "vitest";
import {
  createPostgresDatabase,
  describeOnBothDrivers,
  describeOnPostgres,
  openTestDatabase,
  query,
  scratchFolder,
} from "../../../test/support/databases.ts";
import { connectToPostgres } from "./drivers/postgres.ts";
import { migrate } from "./migrate.ts";
import * as schema from "./schema/index.ts";

// drizzle-kit adds it, and PDF.js would then refuse to run for a later file in this process.
Reflect.deleteProperty(Array.prototype, "random");

const released = readdirSync("migrations").filter((name) => name.endsWith(".sql")).length;
const countApplied = async (db) => (await query(db, sql`select * from agentmail.migrations`)).length;

/** A later release's migrations. Returns the folder and its new file. */
function laterRelease() {
  const folder = scratchFolder();
  cpSync("migrations", folder, { recursive: true });
  const journalPath = join(folder, "meta", "_journal.json");
  const journal = JSON.parse(readFileSync(journalPath, "utf8"));
  journal.entries.push({ tag: "later", when: Date.now() });
  writeFileSync(journalPath, JSON.stringify(journal));
  writeFileSync(join(folder, "later.sql"), "create table agentmail.later (id int);");
  return [folder, join(folder, "later.sql")];
}

describeOnBothDrivers("migrations", (driver) => {
  it("apply whole or not at all, and an older release then refuses the database", async () => {
    const { db, close } = await openTestDatabase(driver);
    onTestFinished(close);
    const [broken, file] = laterRelease();
    appendFileSync(file, "--> statement-breakpoint\nnot sql;");
    await expect(migrate(db, broken)).rejects.toThrow();
    expect(await countApplied(db)).toBe(released);

    await migrate(db, laterRelease()[0]);
    expect(await countApplied(db)).toBe(released + 1);
    await expect(migrate(db, "migrations")).rejects.toThrow("upgraded by a newer release");
  });

  it("leave exactly the functions that have a file, and install them only when one has changed", async () => {
    const { db, close } = await openTestDatabase(driver);
    onTestFinished(close);
    const functions = () =>
      query(
        db,
        sql`select oid, proname from pg_proc where pronamespace = 'agentmail'::regnamespace order by 2`,
      );
    const before = await functions();
    expect(before.map(({ proname }) => `${proname}.sql`)).toEqual(readdirSync("migrations/functions").sort());
    await migrate(db, "migrations");
    expect(await functions()).toEqual(before);

    const [folder] = laterRelease();
    writeFileSync(
      join(folder, "functions", "move_pins.sql"),
      "CREATE FUNCTION agentmail.move_pins() RETURNS text LANGUAGE sql AS $$ SELECT 'later' $$;",
    );
    await migrate(db, folder);
    expect(await query(db, sql`select agentmail.move_pins() as text`)).toEqual([{ text: "later" }]);
    expect(await functions()).toHaveLength(before.length);
  });
});

describeOnPostgres("migrations that start together", () => {
  it("stand back while a backup holds a table, so that others can use it", async () => {
    const { db, url, close } = await openTestDatabase("postgres");
    const longRunning = connectToPostgres(url, { longRunning: true });
    onTestFinished(() => Promise.all([close(), longRunning.close()]));
    const [folder, file] = laterRelease();
    writeFileSync(file, "alter table agentmail.agents add column later integer;");
    const { migrating } = await longRunning.snapshot(async () => {
      const migrating = migrate(longRunning.db, folder);
      const waiting = sql`select 1 from pg_locks where not granted and relation = 'agentmail.agents'::regclass`;
      await expect.poll(() => query(db, waiting)).not.toEqual([]);
      expect(await query(db, sql`select 1 from agentmail.agents`)).toEqual([]);
      return { migrating };
    });
    expect(await migrating).toBe(1);
  });

  it("run once, and put nothing in the public schema", async () => {
    const url = await createPostgresDatabase({ migrated: false });
    const connections = Array.from({ length: 6 }, () => connectToPostgres(url));
    onTestFinished(() => Promise.all(connections.map(({ close }) => close())));
    await Promise.all(connections.map(({ db }) => migrate(db, "migrations")));
    expect(await countApplied(connections[0].db)).toBe(released);
    expect(await query(connections[0].db, sql`select * from pg_tables where schemaname = 'public'`)).toEqual(
      [],
    );
  });
});

it("the Drizzle schema has no change that lacks a migration", async () => {
  const snapshots = readdirSync("migrations/meta").filter((name) => name.endsWith("_snapshot.json"));
  const latest = JSON.parse(readFileSync(join("migrations/meta", snapshots.sort().at(-1)), "utf8"));
  expect(await generateMigration(latest, generateDrizzleJson(schema))).toEqual([]);
});
