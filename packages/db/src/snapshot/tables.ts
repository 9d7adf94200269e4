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

/** `holds` is true of a row `t` of the table if what it refers to exists. */
export async function foreignKeys(db: Database): Promise<{ table: string; parent: string; holds: SQL }[]> {
  const found = await rowsOf<{ table: string; parent: string; own: string; theirs: string }>(
    db,
    sql`select t.relname::text as "table", p.relname::text as parent,
        string_agg(format('t.%I', own.attname), ', ' order by n) as own,
        string_agg(format('p.%I', theirs.attname), ', ' order by n) as theirs
      from pg_constraint c join pg_class t on t.oid = conrelid join pg_class p on p.oid = confrelid,
        generate_subscripts(conkey, 1) n, pg_attribute own, pg_attribute theirs
      where connamespace = to_regnamespace('agentmail') and contype = 'f'
        and (own.attrelid, own.attnum, theirs.attrelid, theirs.attnum) = (conrelid, conkey[n], confrelid, confkey[n])
      group by c.oid, 1, 2 order by 1, 2`,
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
