// Reads a table by the places of its rows, so that a damaged index cannot mislead it and one bad page cannot stop it.
import { type SQL, sql } from "drizzle-orm";
import { type Database, type Gaps, rowsOf } from "../database.ts";
import { inPages, qualified } from "../snapshot/tables.ts";
import { sqlState } from "../sql-state.ts";

const BATCH_BYTES = 8 * 1024 * 1024;
/** A page may point to a hundred attachments, whatever the average is. */
const MOST_PAGES_WITH_LARGE_VALUES = 16;

export interface Table {
  name: string;
  pages: number;
  /** Of the large values, which Postgres keeps in a file of their own. */
  toastBytes: number;
}

/** Lets other requests run, which the embedded database would otherwise hold up. */
export type Pause = () => Promise<void>;

/** For `catch`. Postgres's classes XX and 58 are corrupt data and files that cannot be read. */
export function ifDamaged<Fallback>(fallback: Fallback) {
  return (error: unknown): Fallback => {
    if (/^(XX|58)/.test(sqlState(error))) return fallback;
    throw error;
  };
}

export function listTables(db: Database): Promise<Table[]> {
  return rowsOf(
    db,
    sql`select relname::text as name, ceil(pg_relation_size(oid) / 8192.0)::integer as pages,
        coalesce(pg_relation_size(nullif(reltoastrelid, 0)), 0)::float as "toastBytes"
      from pg_class
      where relnamespace = to_regnamespace('agentmail') and relkind = 'r' and relname <> 'reserve'
      order by relname`,
  );
}

function* batchesOf({ pages, toastBytes }: Table): Generator<[from: number, to: number]> {
  const fitting = Math.ceil(BATCH_BYTES / (8192 + toastBytes / pages));
  const step = toastBytes > 0 ? Math.min(fitting, MOST_PAGES_WITH_LARGE_VALUES) : fitting;
  for (let from = 0; from < pages; from += step) yield [from, Math.min(from + step, pages)];
}

/**
 * Has the database work out `flaw` for each row `t`, so that no content travels. Returns the values that are not
 * null, and the places where it could not.
 */
export async function scanTable(db: Database, table: Table, flaw: SQL, pause?: Pause) {
  const flaws: string[] = [];
  const gaps: Gaps = { pages: [], rows: [] };
  const from = sql`from ${qualified(table.name)} t`;

  async function collect(on: Database, where: SQL): Promise<true> {
    // The offset keeps Postgres from working it out for other rows, or twice.
    const query = sql`select flaw from (select ${flaw} as flaw ${from} where ${where} offset 0) s where flaw is not null`;
    for (const row of await rowsOf<{ flaw: string }>(on, query)) flaws.push(row.flaw);
    return true;
  }
  async function narrowly<Result>(read: (tx: Database) => Promise<Result>): Promise<Result | false> {
    await pause?.();
    return db
      .transaction(async (tx) => {
        // A small table would otherwise be read whole.
        await tx.execute(sql`set local enable_seqscan = off`);
        return read(tx);
      })
      .catch(ifDamaged(false as const));
  }
  async function scanPage(page: number): Promise<void> {
    const onPage = inPages(page, page + 1);
    if (await narrowly((tx) => collect(tx, onPage))) return;
    const listing = sql`select ctid::text as place ${from} where ${onPage}`;
    const rows = await narrowly((tx) => rowsOf<{ place: string }>(tx, listing));
    if (!rows) gaps.pages.push(page);
    for (const { place } of rows || [])
      if (!(await narrowly((tx) => collect(tx, sql`ctid = ${place}::text::tid`)))) gaps.rows.push(place);
  }

  if (!(await db.execute(sql`select ${from} limit 0`).catch(ifDamaged(false))))
    return { flaws, gaps: { ...gaps, isAll: true } };
  for (const [first, end] of batchesOf(table)) {
    await pause?.();
    if (await collect(db, inPages(first, end)).catch(ifDamaged(false))) continue;
    for (let page = first; page < end; page++) await scanPage(page);
  }
  return { flaws, gaps };
}
