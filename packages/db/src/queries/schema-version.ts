import { sql } from "drizzle-orm";
import journal from "../../../../migrations/meta/_journal.json";
import { batched } from "../batch.ts";
import { type Database, DatabaseSetupError, onlyRow, perDatabase, selectOne } from "../database.ts";

/** How many migrations this release has. */
export const MIGRATIONS = journal.entries.length;

/** A column for any query on a database that has been migrated. */
export const appliedMigrations = sql<number>`(select count(*)::integer from agentmail.migrations)`;

const appliedQuery = perDatabase((db) =>
  db.select({ appliedMigrations }).from(sql`(values (1)) as one`).prepare("applied_migrations"),
);

const countTogether = batched({
  async run(db, askers: null[]) {
    const { appliedMigrations } = onlyRow(await appliedQuery(db).execute());
    return askers.map(() => appliedMigrations);
  },
});

/** For a running relay. Requests that arrive together share one query. */
export const countAppliedMigrations = (db: Database) => countTogether(db, null);

export async function countMigrations(db: Database): Promise<number> {
  const { exists } = await selectOne(db, {
    exists: sql<boolean>`to_regclass('agentmail.migrations') is not null`,
  });
  return exists ? (await selectOne(db, { appliedMigrations })).appliedMigrations : 0;
}

export function refuseNewerSchema(done: number, known = MIGRATIONS): void {
  if (done <= known) return;
  throw new DatabaseSetupError(
    `The database was upgraded by a newer release (it has ${done} migrations, this release ${known}), so run that release or a later one.`,
  );
}

/** For whatever uses the database without migrating it. */
export async function requireCurrentSchema(db: Database): Promise<void> {
  const done = await countMigrations(db);
  refuseNewerSchema(done);
  if (done === MIGRATIONS) return;
  throw new DatabaseSetupError(
    `The database has ${done} of this release's ${MIGRATIONS} migrations, so run agentmail migrate with its DATABASE_URL.`,
  );
}
