import { type SQL, sql } from "drizzle-orm";
import type { PgTable } from "drizzle-orm/pg-core";
import type { Database } from "../database.ts";

/** One batch of the purge. Returns how many rows it removed. */
export async function deleteSome(db: Database, table: PgTable, condition: SQL | undefined, limit: number) {
  const batch = db.select({ row: sql`ctid` }).from(table).where(condition).limit(limit);
  return (await db.delete(table).where(sql`ctid = any(array${batch})`).returning({ gone: sql`1` })).length;
}
