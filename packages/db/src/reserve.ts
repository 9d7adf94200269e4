// Even a deletion needs a little room in Postgres. So an empty table holds some back, and is dropped when the disk is full.
import { sql, TransactionRollbackError } from "drizzle-orm";
import { type Database, rowsOf, selectOne } from "./database.ts";
import { sqlState } from "./sql-state.ts";

const PAGE_BYTES = 8192;
const RESERVE_PAGES = 256;
/** More than the reserve, so that giving that up does not look like a recovery. */
const PROBE_PAGES = 384;

const DISK_FULL = "53100";
const READ_ONLY = "25006";
const ON_A_STANDBY = "0A000";

const DROP_RESERVE = sql`drop table if exists agentmail.reserve`;

/**
 * Throws what a write would, if the database is read-only or has almost no room. It changes nothing.
 * Room is tried with a temporary file. A logged table would fill the log, and if Postgres crashes just after an
 * unlogged one is rolled back, its next start fails (its bug 17731).
 */
export async function probeWrites(db: Database): Promise<void> {
  await db
    .transaction(async (tx) => {
      // Neon counts only logged tables against its limit.
      await tx.execute(sql`create table agentmail.logged_probe as select 1 as filler`);
      // So that the rows spill, and onto the disk that holds the tables.
      await tx.execute(
        sql`select set_config('work_mem', '64kB', true), set_config('temp_tablespaces', '', true)`,
      );
      await tx.execute(
        sql.raw(`select count(*) from unnest(array_fill(repeat('0', ${PAGE_BYTES}), array[${PROBE_PAGES}]))`),
      );
      tx.rollback();
    })
    .catch((error) => {
      if (!(error instanceof TransactionRollbackError)) throw error;
    });
}

/** From Postgres 19 on, a plain read may have to make a table's visibility map, and fails if there is no room. */
export async function makeVisibilityMaps(db: Database): Promise<void> {
  const lacking = await rowsOf<{ name: string }>(
    db,
    sql`select oid::regclass::text as name from pg_class
      where relnamespace = 'agentmail'::regnamespace and relkind = 'r' and relname <> 'reserve'
        and pg_relation_size(oid) > 0 and pg_relation_size(oid, 'vm') = 0`,
  );
  for (const { name } of lacking) await db.execute(sql.raw(`vacuum (skip_locked) ${name}`));
}

async function pagesLacking(db: Database): Promise<number> {
  const { bytes } = await selectOne(db, {
    bytes: sql`coalesce(pg_relation_size(to_regclass('agentmail.reserve')), 0)`.mapWith(Number),
  });
  return RESERVE_PAGES - bytes / PAGE_BYTES;
}

/** Makes the reserve if it is missing, and fills it if a crash has emptied it. */
export async function keepReserve(db: Database): Promise<void> {
  if ((await pagesLacking(db)) <= 0) return;
  await db.transaction(async (tx) => {
    // So that relays take turns.
    await tx.execute(sql`lock table agentmail.chores in share update exclusive mode`);
    // A row to a page. Unlogged, because Postgres stops altogether once its log does not fit. No backup holds it.
    await tx.execute(
      sql`create unlogged table if not exists agentmail.reserve (filler text) with (fillfactor = 10)`,
    );
    await tx.execute(
      sql`insert into agentmail.reserve select repeat('0', 800) from generate_series(1, ${await pagesLacking(tx)}::int)`,
    );
  });
}

/**
 * For the small writes by which people reach their mail and delete it. On a full disk they get the reserve, and where
 * read-only is the default, a transaction that may write. `write` may run twice, and `db` is not a transaction.
 */
export function evenWhenFull<Result>(db: Database, write: (db: Database) => Promise<Result>) {
  const insisting = <Value>(work: (tx: Database) => Promise<Value>) =>
    db.transaction(work, { accessMode: "read write" });
  return write(db)
    .catch((refusal) => {
      if (sqlState(refusal) !== READ_ONLY) throw refusal;
      return insisting(write).catch((error) => {
        throw sqlState(error) === ON_A_STANDBY ? refusal : error;
      });
    })
    .catch(async (refusal) => {
      if (sqlState(refusal) !== DISK_FULL) throw refusal;
      await insisting((tx) => tx.execute(DROP_RESERVE));
      return insisting(write);
    });
}

export const transactEvenWhenFull = <Result>(db: Database, write: (tx: Database) => Promise<Result>) =>
  evenWhenFull(db, (on) => on.transaction(write));
