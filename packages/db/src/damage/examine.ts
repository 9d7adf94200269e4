// Reads the whole store, and says what is wrong with it. It changes nothing.

import { sql } from "drizzle-orm";
import { type Database, type Gaps, rowsOf, type Unreadable } from "../database.ts";
import { findInconsistencies } from "../queries/health.ts";
import { countMigrations, MIGRATIONS } from "../queries/schema-version.ts";
import { foreignKeys, qualified } from "../snapshot/tables.ts";
import { chunkIsWhole } from "./files.ts";
import { findTablesAtOddsWithIndex } from "./indexes.ts";
import { fileIsSigned, textIsSigned } from "./parts.ts";
import { ifDamaged, listTables, type Pause, scanTable, type Table } from "./scan.ts";

export interface Damage {
  /** One line each, the gravest first. None if the store is whole. */
  problems: string[];
  unreadable: Unreadable;
}

/** Always null, but it takes every value of the row to find that out. */
const READ_WHOLE = sql`case when octet_length(record_send(t)) < 0 then '' end`;

const ALTERED = {
  messages: sql`case when not ${textIsSigned} then 'the text of the message ' || t.id end`,
  attachments: sql`case when not ${fileIsSigned} then 'a file of the message ' || t.message_id end`,
  file_chunks: sql`case when not ${chunkIsWhole} then 'a chunk of the file ' || t.file_id end`,
};

const counted = (count: number, noun: string) => `${count} ${noun}${count === 1 ? "" : "s"}`;

function describeGaps(table: string, { isAll, pages, rows }: Gaps): string {
  if (isAll) return `the table ${table} cannot be read`;
  const lost = [rows.length && counted(rows.length, "row"), pages.length && counted(pages.length, "page")];
  return `${lost.filter(Boolean).join(" and ")} of the table ${table} cannot be read`;
}

async function findUnreadable(db: Database, tables: Table[], pause?: Pause): Promise<Unreadable> {
  const unreadable: Unreadable = new Map();
  for (const table of tables) {
    const { gaps } = await scanTable(db, table, READ_WHOLE, pause);
    if (gaps.isAll || gaps.pages.length + gaps.rows.length > 0) unreadable.set(table.name, gaps);
  }
  return unreadable;
}

async function findOrphans(db: Database, tables: Table[], pause?: Pause): Promise<string[]> {
  const problems: string[] = [];
  for (const { table, parent, holds } of await foreignKeys(db)) {
    if (!tables.find(({ name }) => name === table)?.pages) continue;
    await pause?.();
    const query = sql`select from ${qualified(table)} t where not ${holds} limit 1`;
    // Where it fails, a check before this one has said why.
    if ((await rowsOf(db, query).catch(ifDamaged([]))).length > 0)
      problems.push(`the table ${table} refers to rows of ${parent} that are gone`);
  }
  return problems;
}

/** Its joins would otherwise spill into temporary files, and a database is often backed up because its disk is full. */
const compareInMemory = (db: Database) =>
  db.transaction(async (tx) => {
    await tx.execute(sql`set local work_mem = '64MB'`);
    return findInconsistencies(tx);
  });

/** What is wrong with rows that can be read. It needs this release's schema. */
export async function findWrongRows(db: Database, pause?: Pause): Promise<string[]> {
  const tables = await listTables(db);
  const altered: string[][] = [];
  for (const [name, flaw] of Object.entries(ALTERED)) {
    for (const table of tables.filter((candidate) => candidate.name === name))
      altered.push((await scanTable(db, table, flaw, pause)).flaws);
  }
  return [
    ...altered.flat().map((part) => `${part} is not what was signed`),
    ...(await compareInMemory(db).catch(ifDamaged(["the counters cannot be compared with their rows"]))),
  ];
}

export async function examineStore(db: Database, pause?: Pause): Promise<Damage> {
  const tables = await listTables(db);
  const unreadable = await findUnreadable(db, tables, pause);
  const atOdds = (await findTablesAtOddsWithIndex(db, pause)).filter((table) => !unreadable.has(table));
  // A backup is also taken of a store that is about to be migrated.
  const isCurrent = (await countMigrations(db)) === MIGRATIONS;
  const problems = [
    ...[...unreadable].map(([table, gaps]) => describeGaps(table, gaps)),
    ...atOdds.map((table) => `the table ${table} or one of its indexes has lost rows`),
    ...(await findOrphans(db, tables, pause)),
    ...(isCurrent ? await findWrongRows(db, pause) : []),
  ];
  return { problems, unreadable };
}

/** A damaged index can hide rows that are sound. This rebuilds the indexes there, and says what is still unreadable. */
export async function rebuildIndexes(db: Database, unreadable: Unreadable, pause?: Pause) {
  for (const table of unreadable.keys())
    await db.execute(sql`reindex table ${qualified(table)}`).catch(ifDamaged(null));
  const tables = (await listTables(db)).filter(({ name }) => unreadable.has(name));
  return findUnreadable(db, tables, pause);
}
