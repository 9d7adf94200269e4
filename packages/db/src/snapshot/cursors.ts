// All of the store at one moment, read a few rows at a time.
import { type SQL, sql } from "drizzle-orm";
import {
  type Database,
  DatabaseSetupError,
  type Gaps,
  rowsOf,
  type Snapshot,
  type Unreadable,
} from "../database.ts";
import { findKeyState } from "../queries/key-state.ts";
import { countMigrations } from "../queries/schema-version.ts";
import { inPages, qualified, storedTables } from "./tables.ts";

const FETCH_BYTES = 1024 * 1024;
const FIRST_FETCH_ROWS = 4;
/** Small rows say nothing about the next ones, and an attachment may be large. */
const mostRowsOf = (table: string) =>
  ["attachments", "file_chunks"].includes(table) ? FIRST_FETCH_ROWS : 250;

let snapshots = 0;

async function* fetchRows(db: Database, { name, cursor }: { name: string; cursor: string }) {
  for (let count = FIRST_FETCH_ROWS; ; ) {
    const fetched = await rowsOf<{ row: string }>(db, sql.raw(`fetch ${count} from ${cursor}`));
    if (fetched.length === 0) return;
    const rows = fetched.map(({ row }) => row);
    yield rows;
    const average = rows.reduce((sum, { length }) => sum + length, 0) / rows.length;
    count = Math.min(Math.ceil(FETCH_BYTES / average), mostRowsOf(name));
  }
}

async function requireTables(db: Database): Promise<void> {
  if ((await countMigrations(db)) > 0) return;
  throw new DatabaseSetupError(
    "The database holds no relay's tables, so check that the settings name the right one.",
  );
}

function selectRows(table: string, gaps?: Gaps): SQL {
  const all = sql`select to_json(t)::text as row from ${qualified(table)} t`;
  if (!gaps) return all;
  if (gaps.isAll) return sql`select '' as row where false`;
  const isReadable = sql.raw(`ctid <> all('{${gaps.rows.map((place) => `"${place}"`).join()}}'::tid[])`);
  const stretches = [0, ...gaps.pages.map((page) => page + 1)].flatMap((first, at) =>
    first === gaps.pages[at] ? [] : sql`${all} where ${inPages(first, gaps.pages[at])} and ${isReadable}`,
  );
  return sql.join(stretches, sql` union all `);
}

async function declareCursors(
  tx: Database,
  reader: Database,
  hold: "with hold" | "without hold",
  unreadable?: Unreadable,
) {
  const prefix = `snapshot_${++snapshots}`;
  await tx.execute(sql`set local bytea_output = 'hex'`);
  // A policy that would hide rows is then an error.
  await tx.execute(sql`set local row_security = off`);
  // Or a scan would run into the pages that it is to leave out.
  if (unreadable?.size) await tx.execute(sql`set local enable_seqscan = off`);
  const migrations = await countMigrations(tx);
  const names = await storedTables(tx);
  const keys = names.includes("key_state") ? await findKeyState(tx) : undefined;
  const tables = names.map((name, at) => ({ name, cursor: `${prefix}_${at}` }));
  for (const { name, cursor } of tables) {
    const declaration = sql.raw(`declare ${cursor} no scroll cursor ${hold} for`);
    await tx.execute(sql`${declaration} ${selectRows(name, unreadable?.get(name))}`);
  }
  return {
    migrations,
    keys,
    tables: tables.map((table) => ({ ...table, rows: () => fetchRows(reader, table) })),
  };
}

/** On a connection of its own, which holds up no writer. */
export async function inSnapshotTransaction<Result>(
  db: Database,
  read: (snapshot: Snapshot) => Promise<Result>,
  unreadable?: Unreadable,
) {
  await requireTables(db);
  const locked = ["migrations", ...(await storedTables(db))];
  return db.transaction(
    async (tx) => {
      // A host's limits are meant for short transactions.
      await tx.execute(sql`set local statement_timeout = 0`);
      await tx.execute(sql`set local idle_in_transaction_session_timeout = 0`);
      // A fetch that outgrows this goes to a temporary file, which a full disk has no room for.
      await tx.execute(sql`set local work_mem = '64MB'`);
      // Before the first read fixes the moment: a table that a migration rewrote after it would look empty.
      await tx.execute(sql`lock table ${sql.join(locked.map(qualified), sql`, `)} in access share mode`);
      const snapshot = await declareCursors(tx, tx, "without hold", unreadable);
      if (snapshot.tables.every(({ name }) => locked.includes(name))) return read(snapshot);
      throw new DatabaseSetupError("The database was migrated as the backup began, so run it again.");
    },
    { isolationLevel: "repeatable read", accessMode: "read only" },
  );
}

/** For a database with one connection. The commit copies the rows aside, and other queries then run between fetches. */
export async function withHeldSnapshot<Result>(
  db: Database,
  read: (snapshot: Snapshot) => Promise<Result>,
  unreadable?: Unreadable,
) {
  await requireTables(db);
  const snapshot = await db.transaction((tx) => declareCursors(tx, db, "with hold", unreadable));
  try {
    return await read(snapshot);
  } finally {
    for (const { cursor } of snapshot.tables) await db.execute(sql.raw(`close ${cursor}`));
  }
}
