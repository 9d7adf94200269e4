// Tables come from the catalogue and not from the schema's code, so a backup follows whichever version it finds.
import { type SQL, sql } from "drizzle-orm";
import { type Database, rowsOf } from "../database.ts";

export const qualified = (table: string) => sql`agentmail.${sql.identifier(table)}`;

/** The tables that hold more than passing state, each after those that it refers to. */
export async function storedTables(db: Database): Promise<string[]> {
  const found = await rowsOf<{ name: string; parents: string[] }>(
    db,
    sql`select relname::text as name, array(
        select parent.relname::text from pg_constraint join pg_class parent on parent.oid = confrelid
        where conrelid = t.oid
      ) as parents
      from pg_class t
      where relnamespace = 'agentmail'::regnamespace and relkind = 'r' and relpersistence = 'p'
        and relname not in ('migrations', 'instances')
      order by relname`,
  );
  const ordered = new Set<string>();
  function place(name: string): void {
    for (const parent of found.find((table) => table.name === name)?.parents ?? [])
      if (parent !== name) place(parent);
    ordered.add(name);
  }
  for (const { name } of found) place(name);
  return [...ordered];
}

/** A subquery, because a join of the catalogue may need temporary files, for which a full disk has no room. */
const columns = (alias: "t" | "p", table: SQL, numbers: SQL) =>
  sql`(select string_agg(format('${sql.raw(alias)}.%I', attname), ', ' order by array_position(${numbers}, attnum))
    from pg_attribute where attrelid = ${table} and attnum = any(${numbers}))`;

/** `holds` is true of a row `t` of the table if what it refers to exists. */
export async function foreignKeys(db: Database): Promise<{ table: string; parent: string; holds: SQL }[]> {
  const found = await rowsOf<{ table: string; parent: string; own: string; theirs: string }>(
    db,
    sql`select t.relname::text as "table", p.relname::text as parent,
        ${columns("t", sql`conrelid`, sql`conkey`)} as own, ${columns("p", sql`confrelid`, sql`confkey`)} as theirs
      from pg_constraint join pg_class t on t.oid = conrelid join pg_class p on p.oid = confrelid
      where connamespace = to_regnamespace('agentmail') and contype = 'f'
      order by 1, 2`,
  );
  return found.map(({ table, parent, own, theirs }) => ({
    table,
    parent,
    holds: sql`(not (row(${sql.raw(own)}) is not null)
      or exists (select from ${qualified(parent)} p where (${sql.raw(theirs)}) = (${sql.raw(own)})))`,
  }));
}

export const inPages = (first: number, end = 2 ** 32 - 1) =>
  sql.raw(`ctid >= '(${first},0)' and ctid < '(${end},0)'`);
