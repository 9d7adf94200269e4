import { and, sql } from "drizzle-orm";
import { findWrongRows } from "../damage/examine.ts";
import { repairStore } from "../damage/repair.ts";
import { type Database, DatabaseSetupError, rowsOf, runEach, selectOne } from "../database.ts";
import { applyMigrations, lockMigrations } from "../migrate.ts";
import { isRunning } from "../queries/instances.ts";
import { messages } from "../schema/index.ts";
import { foreignKeys, qualified, storedTables } from "./tables.ts";

/** What a restore would destroy or disturb. */
export interface Occupancy {
  hasMail: boolean;
  hasAccounts: boolean;
  hasRunningRelay: boolean;
}

export interface Restoration {
  migrationsFolder: string;
  /** How many migrations the rows were stored under. */
  migrations: number;
  /** Throws if the database is not to be replaced. */
  checkTarget(occupancy: Occupancy): void;
  /** Throws if a store with these problems is not to be kept. */
  checkResult(problems: string[]): void;
  /** Leaves out the rows that are broken, and counts the rest again. */
  salvage: boolean;
  /** Rows as JSON, in the order of `storedTables`. */
  batches: AsyncIterable<{ table: string; rows: string[] }>;
}

async function hasRows(tx: Database, table: string, lock: boolean, condition = sql`true`): Promise<boolean> {
  const { exists } = await selectOne(tx, {
    exists: sql<boolean>`to_regclass(${`agentmail.${table}`}) is not null`,
  });
  if (!exists) return false;
  if (lock) await tx.execute(sql`lock table ${qualified(table)}`);
  return (await rowsOf(tx, sql`select 1 from ${qualified(table)} where ${condition} limit 1`)).length > 0;
}

/** The schema itself stays, because the relay's user may not be allowed to make another. */
const DROP_EVERYTHING = sql`
  select format('drop table if exists %s cascade', oid::regclass) as statement from pg_class
    where relnamespace = to_regnamespace('agentmail') and relkind = 'r'
  union all
  select format('drop function if exists %s cascade', oid::regprocedure) from pg_proc
    where pronamespace = to_regnamespace('agentmail')`;

const RESUME_SEQUENCES = sql`
  select format('select setval(%L, max(%I)) from %s', pg_get_serial_sequence(t.oid::regclass::text, attname),
    attname, t.oid::regclass) as statement
  from pg_attribute join pg_class t on t.oid = attrelid
  where relnamespace = 'agentmail'::regnamespace and relkind = 'r' and attidentity <> ''`;

/**
 * Agents hold cursors from after the backup, and would skip new mail that was given those numbers again. No mailbox
 * gains a message each millisecond, so the time is past them all.
 */
const OUTRUN_CURSORS = sql`
  update agentmail.mailboxes set last_seq = greatest(last_seq, (extract(epoch from now()) * 1000)::bigint)`;

/** Other relays learn from it what this one has lost, and send that again. */
const GREET_PEERS = sql`
  update agentmail.peers set greet_at = date_trunc('second', now()), retry_at = null, leased_until = null
  where (introduced or mark > 0) and not replaced and not blocked`;

/** Returns how many rows it left out. */
async function load(tx: Database, { batches, salvage }: Restoration): Promise<number> {
  const tables = await storedTables(tx);
  const references = salvage ? await foreignKeys(tx) : [];
  let leftOut = 0;
  for await (const { table, rows } of batches) {
    if (!tables.includes(table))
      throw new DatabaseSetupError("The backup is altered: it has an unknown table, so use another copy.");
    const conditions = references.filter((key) => key.table === table).map(({ holds }) => holds);
    const onlySound = sql`where ${and(...conditions) ?? sql`true`} on conflict do nothing returning 1`;
    const kept = await rowsOf(
      tx,
      sql`insert into ${qualified(table)} overriding system value
      select * from json_populate_recordset(null::${qualified(table)}, ${`[${rows.join(",")}]`}::text::json) t
      ${salvage ? onlySound : sql``}`,
    );
    if (salvage) leftOut += rows.length - kept.length;
  }
  return leftOut;
}

/** One transaction: the schema as it was, the rows, the later migrations, and a check of the result. */
export function restoreSnapshot(db: Database, restoration: Restoration) {
  const { migrationsFolder, migrations, checkTarget, checkResult, salvage } = restoration;
  return db.transaction(async (tx) => {
    await lockMigrations(tx);
    // First without locks, so that a mistaken restore does not hold up a live database.
    for (const lock of [false, true]) {
      checkTarget({
        hasRunningRelay: await hasRows(tx, "instances", lock, isRunning),
        hasMail: await hasRows(tx, "messages", lock),
        hasAccounts: await hasRows(tx, "accounts", lock),
      });
    }
    await runEach(tx, DROP_EVERYTHING);
    await applyMigrations(tx, migrationsFolder, migrations);
    const orphans = await load(tx, restoration);
    await runEach(tx, RESUME_SEQUENCES);
    await applyMigrations(tx, migrationsFolder);
    await tx.execute(OUTRUN_CURSORS);
    await tx.execute(GREET_PEERS);
    for (const table of await storedTables(tx)) await tx.execute(sql`analyze ${qualified(table)}`);

    const { removed, lostFiles } = salvage ? await repairStore(tx) : { removed: 0, lostFiles: 0 };
    const problems = await findWrongRows(tx);
    checkResult(problems);
    return { messages: await tx.$count(messages), leftOutRows: orphans + removed, lostFiles, problems };
  });
}
