import { and, eq, gt, lte, or, sql } from "drizzle-orm";
import { type Database, perDatabase } from "../database.ts";
import { vault } from "../schema/index.ts";
import type { Span } from "./span.ts";

export type VaultRow = typeof vault.$inferSelect;

const vaultRow = perDatabase((db) =>
  db
    .select()
    .from(vault)
    .where(eq(vault.handle, sql.placeholder("handle")))
    .prepare("vault_row"),
);

export async function findVaultRow(db: Database, handle: string): Promise<VaultRow | undefined> {
  return (await vaultRow(db).execute({ handle }))[0];
}

export function listVaultRows(db: Database, after: string, limit: number): Promise<VaultRow[]> {
  return db.select().from(vault).where(gt(vault.handle, after)).orderBy(vault.handle).limit(limit);
}

export async function putVaultRow(db: Database, row: VaultRow): Promise<void> {
  await db.insert(vault).values(row).onConflictDoUpdate({ target: vault.handle, set: row });
}

/** Only while the row is still `old`, so that a renewal never undoes a lock. */
export async function replaceVaultRow(db: Database, old: VaultRow, next: VaultRow): Promise<void> {
  await db
    .update(vault)
    .set(next)
    .where(and(eq(vault.handle, old.handle), eq(vault.wrapped, old.wrapped)));
}

export async function deleteVaultRow(db: Database, handle: string): Promise<void> {
  await db.delete(vault).where(eq(vault.handle, handle));
}

export async function sweepVault(db: Database, { after, upTo }: Span): Promise<void> {
  await db.delete(vault).where(or(lte(vault.locksAt, after), gt(vault.locksAt, upTo)));
}
