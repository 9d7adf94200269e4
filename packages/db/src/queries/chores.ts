import { eq } from "drizzle-orm";
import type { Database } from "../database.ts";
import { chores } from "../schema/index.ts";

type Chore = "erase" | "purge" | "audit" | "set_back";

/** In a transaction, it also keeps other relays from the same chore until that ends. */
export async function recordChore(db: Database, name: Chore, at: number): Promise<void> {
  await db.insert(chores).values({ name, at }).onConflictDoUpdate({ target: chores.name, set: { at } });
}

export async function lastChore(db: Database, name: Chore): Promise<number | null> {
  return (await db.select().from(chores).where(eq(chores.name, name)))[0]?.at ?? null;
}

export const lastPurge = (db: Database) => lastChore(db, "purge");
