import { randomUUID } from "node:crypto";
import { cpSync, mkdtempSync, rmSync } from "node:fs";
import { join } from "node:path";
import { openEmbedded } from "@agentmail/db/embedded";
import { connectToPostgres } from "@agentmail/db/postgres";
import { sql } from "drizzle-orm";
import { describe, inject, it } from "vitest";
import { INSTALL_POSTGRES } from "./postgres-server.ts";

export const scratchFolder = () => mkdtempSync(join(inject("scratch"), "t-"));

/** A suite that needs a system program. Where that is not found it is skipped by name, and in CI it fails. */
export function describeNeeding({ found, install }, name, suite) {
  if (found) return describe(name, suite);
  const missing = `${name} (install it with: ${install})`;
  if (process.env.CI !== "true") return describe.skip(missing, suite);
  it(missing, () => {
    throw new Error("With CI=true a skipped suite is a failure.");
  });
}

export function describeOnPostgres(name, suite) {
  describeNeeding({ found: inject("postgresUrl"), install: INSTALL_POSTGRES }, `${name} on Postgres`, suite);
}

/** For suites in which the store is beside the point. Postgres starts and answers in less time. */
export const quickestDriver = () => (inject("postgresUrl") ? "postgres" : "pglite");

/** For a suite that alone runs some query, or that leans on a driver's values, errors or locks. */
export function describeOnBothDrivers(name, suite) {
  describe(`${name} on PGlite`, () => suite("pglite"));
  describeOnPostgres(name, () => suite("postgres"));
}

const leftOut = Object.assign(() => {}, { each: () => () => {} });

/** For a long suite with few such tests. It is given `it` for the quickest driver, and `itOnBoth` for those few. */
export function describePartlyOnBothDrivers(name, suite) {
  describeOnBothDrivers(name, (driver) =>
    suite(driver, { it: driver === quickestDriver() ? it : leftOut, itOnBoth: it }),
  );
}

async function administer(statement) {
  const admin = connectToPostgres(`${inject("postgresUrl")}postgres`, { longRunning: true });
  await admin.db.execute(sql.raw(statement)).finally(() => admin.close());
}

const removals = [];

/** Left to the end of the run, they would take gigabytes, and half a minute to delete. */
export async function removeDatabases() {
  for (const remove of removals.splice(0)) await remove();
}

/** Returns its URL. It lasts until the test file ends. */
export async function createPostgresDatabase({ migrated = true } = {}) {
  const name = `test_${randomUUID().replaceAll("-", "")}`;
  await administer(`create database ${name} template ${migrated ? "template1" : "template0"}`);
  removals.push(() => administer(`drop database if exists ${name} with (force)`));
  return `${inject("postgresUrl")}${name}`;
}

export function copyEmbeddedDatabase(folder) {
  cpSync(join(inject("scratch"), "template"), folder, { recursive: true });
  removals.push(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

export async function openTestDatabase(driver) {
  if (driver === "pglite")
    return openEmbedded(copyEmbeddedDatabase(join(scratchFolder(), "database")), { durable: false });
  const url = await createPostgresDatabase();
  return { ...connectToPostgres(url), url };
}

export async function query(db, statement) {
  const result = await db.execute(statement);
  return result.rows ?? [...result];
}

/** Every row of every table, as text, with binary values in hex. Last uses are left out: a refused call is one. */
export async function dumpRows(db) {
  const tables = await query(
    db,
    sql`select tablename from pg_tables where schemaname = 'agentmail' order by 1`,
  );
  const lines = [];
  for (const { tablename } of tables) {
    const rows = await query(
      db,
      sql`select (to_jsonb(t) - 'last_used_at')::text as row from agentmail.${sql.identifier(tablename)} t`,
    );
    lines.push(...rows.map(({ row }) => `${tablename} ${row}`));
  }
  return lines.sort().join("\n");
}

/** The forms in which a secret could sit in a dump. */
export function spellings(secret) {
  const bytes = Buffer.from(secret);
  return [
    ...(typeof secret === "string" ? [secret] : []),
    bytes.toString("hex"),
    bytes.toString("base64").slice(0, -4),
  ];
}
