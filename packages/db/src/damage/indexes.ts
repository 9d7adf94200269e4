// A table that has lost its last pages reads without an error. Its indexes still point to them.
import { sql } from "drizzle-orm";
import { type Database, onlyRow, rowsOf } from "../database.ts";
import { qualified } from "../snapshot/tables.ts";
import { ifDamaged, type Pause } from "./scan.ts";

interface Index {
  name: string;
  table: string;
  keys: string;
  condition: string;
  isUnique: boolean;
}

/** But for those of one page beside an empty table, which have never had a row. */
const USED_INDEXES = sql`
  select i.relname::text as name, t.relname::text as "table", indisunique as "isUnique",
    coalesce(pg_get_expr(indpred, indrelid), 'true') as condition,
    (select string_agg(pg_get_indexdef(indexrelid, n, false), ', ' order by n) from generate_series(1, indnkeyatts) n) as keys
  from pg_index join pg_class i on i.oid = indexrelid join pg_class t on t.oid = indrelid
  where t.relnamespace = to_regnamespace('agentmail') and indisvalid
    and (pg_relation_size(t.oid) > 0 or pg_relation_size(i.oid) <> 8192)
  order by 2, 1`;

const ONLY_INDEX_SCANS = sql`select set_config(name, 'off', true) from unnest(
  array['enable_seqscan', 'enable_bitmapscan', 'enable_indexonlyscan', 'enable_sort', 'enable_incremental_sort', 'jit']) as name`;

function agreesWithTable(db: Database, index: Index): Promise<boolean> {
  const [table, keys, condition] = [qualified(index.table), sql.raw(index.keys), sql.raw(index.condition)];
  // Twins are neighbours in the index. Counting distinct keys would sort them, which a full disk has no room for.
  const isTwin = index.isUnique
    ? sql`row(${keys}) is not null and row(${keys}) = lag(row(${keys})) over (order by ${keys})`
    : sql`false`;
  return db.transaction(async (tx) => {
    await tx.execute(ONLY_INDEX_SCANS);
    // One statement, so that both counts are of one moment. The first has no clause that an index could serve.
    const query = sql`select (select count(*) filter (where ${condition}) from ${table}) = count(*)
        and bool_or(is_twin) is not true as agrees
      from (select ${isTwin} as is_twin from ${table} where ${condition} order by ${keys} offset 0) by_index`;
    return onlyRow(await rowsOf<{ agrees: boolean }>(tx, query)).agrees;
  });
}

/** The tables that disagree with one of their indexes. */
export async function findTablesAtOddsWithIndex(db: Database, pause?: Pause): Promise<string[]> {
  const tables = new Set<string>();
  for (const index of await rowsOf<Index>(db, USED_INDEXES)) {
    await pause?.();
    if (!(await agreesWithTable(db, index).catch(ifDamaged(false)))) tables.add(index.table);
  }
  return [...tables];
}
