import { join } from "node:path";
import { sql } from "drizzle-orm";
import { readMigrationFiles } from "drizzle-orm/migrator";
import { type Database, DatabaseSetupError, selectOne } from "./database.ts";
import { installFunctions } from "./install-functions.ts";
import { countMigrations, refuseNewerSchema } from "./queries/schema-version.ts";
import { sqlState } from "./sql-state.ts";

const ATTEMPTS = 150;
const PAUSE_MS = 3_000;
/** A lock's time-out, and a deadlock. */
const BLOCKED = ["55P03", "40P01"];

/**
 * Drizzle's own migrator takes no lock, so two relays starting together would both try. This one ends with the
 * transaction, and so works through a pooler.
 */
export async function lockMigrations(tx: Database): Promise<void> {
  // Here and in every write, a statement that follows a lock must see what the lock's last holder committed.
  const { level } = await selectOne(tx, { level: sql<string>`current_setting('transaction_isolation')` });
  if (level !== "read committed") {
    throw new DatabaseSetupError(
      `The database's default_transaction_isolation is "${level}", so set it to "read committed" for the relay's user.`,
    );
  }
  await tx.execute(sql`set local statement_timeout = 0`);
  await tx.execute(sql`select pg_advisory_xact_lock(hashtext('agentmail.migrate'))`);
}

/**
 * Call it with the lock. With `upTo`, it stops once the database has that many migrations; without, it also installs
 * the SQL functions. Returns how many migrations it applied.
 */
export async function applyMigrations(tx: Database, migrationsFolder: string, upTo?: number) {
  const migrations = readMigrationFiles({ migrationsFolder });
  // Asked first, because `if not exists` needs the right to create even when there is nothing to do.
  const { exists } = await selectOne(tx, {
    exists: sql<boolean>`exists (select from pg_namespace where nspname = 'agentmail')`,
  });
  if (!exists) await tx.execute(sql`create schema agentmail`);
  const done = await countMigrations(tx);
  // With nothing pending nothing is written, so that a relay can start on a read-only database.
  if (done === 0)
    await tx.execute(sql`create table if not exists agentmail.migrations (number integer primary key)`);

  refuseNewerSchema(done, migrations.length);
  const pending = migrations.slice(done, upTo);
  for (const [at, migration] of pending.entries()) {
    for (const statement of migration.sql) await tx.execute(sql.raw(statement));
    await tx.execute(sql`insert into agentmail.migrations values (${done + at})`);
  }
  if (upTo === undefined) await installFunctions(tx, join(migrationsFolder, "functions"));
  return pending.length;
}

/** Applies the pending migrations in one transaction. Returns how many there were. */
export async function migrate(db: Database, migrationsFolder: string): Promise<number> {
  for (let attempt = 1; ; attempt++) {
    try {
      return await db.transaction(async (tx) => {
        await lockMigrations(tx);
        // Running relays queue behind a migration that waits for a table, as it would for all of a backup.
        await tx.execute(sql`set local lock_timeout = '1s'`);
        return applyMigrations(tx, migrationsFolder);
      });
    } catch (error) {
      if (!BLOCKED.includes(sqlState(error))) throw error;
      if (attempt === ATTEMPTS) {
        throw new DatabaseSetupError(
          "A migration waited ten minutes for a table, so let any backup end, and try again.",
        );
      }
      await new Promise((resolve) => setTimeout(resolve, PAUSE_MS));
    }
  }
}
