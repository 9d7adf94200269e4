import { type SQL, sql } from "drizzle-orm";
import type { PgDatabase, PgQueryResultHKT } from "drizzle-orm/pg-core";

/** Either driver, or a transaction on one. */
export type Database = PgDatabase<PgQueryResultHKT>;

/** What cannot be read of a table: whole pages in their order, and single rows by their `ctid`. */
export interface Gaps {
  isAll?: boolean;
  pages: number[];
  rows: string[];
}

/** By table. */
export type Unreadable = Map<string, Gaps>;

export interface Snapshot {
  migrations: number;
  /** Absent until a relay has started on the database. */
  keys: { current: string; retiring: string[]; backupKey: Uint8Array } | undefined;
  /** Each gives its rows as JSON, a batch at a time. */
  tables: { name: string; rows(): AsyncIterable<string[]> }[];
}

/** Short texts to every relay on the database, this one too. Any of them may be lost. */
export interface Broadcast {
  send(text: string): Promise<void>;
  /** On a connection of its own, which comes back after a break. A pooler may pass nothing on. Returns the way to stop. */
  listen(listener: { onMessage(text: string): void; onListening(): void; onLost(): void }): () => void;
}

export interface Connection {
  db: Database;
  /** Absent in the embedded database. */
  broadcast?: Broadcast;
  /** Housekeeping that this driver's server does not do by itself. */
  maintain(): Promise<void>;
  /** The whole store at one moment, for as long as `read` runs. Mail keeps flowing. */
  snapshot<Result>(read: (snapshot: Snapshot) => Promise<Result>, leftOut?: Unreadable): Promise<Result>;
  close(): Promise<void>;
}

/** The database cannot be used as it is. The message is one sentence for the operator. */
export class DatabaseSetupError extends Error {
  override readonly name = "DatabaseSetupError";
}

/** Builds a query once for each database, because building one costs more than running it. */
export function perDatabase<Query>(build: (db: Database) => Query): (db: Database) => Query {
  const built = new WeakMap<object, Query>();
  return (db) => {
    // By its session, because on Workers one `db` stands for a different connection in each request.
    let query = built.get(db._.session);
    if (!query) {
      query = build(db);
      built.set(db._.session, query);
    }
    return query;
  };
}

export function onlyRow<Row>(rows: readonly Row[]): Row {
  const [row] = rows;
  if (row === undefined) throw new Error("expected a row, got none");
  return row;
}

/** Values that belong to no table. */
export async function selectOne<Fields extends Record<string, SQL>>(db: Database, fields: Fields) {
  const rows: unknown[] = await db.select(fields).from(sql`(values (1)) as one`);
  return onlyRow(rows) as { [Name in keyof Fields]: Fields[Name]["_"]["type"] };
}

/** For statements that the query builder cannot write. One driver gives a list, the other `{rows}`. */
export async function rowsOf<Row>(db: Database, statement: SQL): Promise<Row[]> {
  const result = (await db.execute(statement)) as Row[] | { rows: Row[] };
  return Array.isArray(result) ? result : result.rows;
}

/** Runs each statement that the query gives in its column `statement`. */
export async function runEach(db: Database, statements: SQL): Promise<void> {
  for (const { statement } of await rowsOf<{ statement: string }>(db, statements))
    await db.execute(sql.raw(statement));
}
