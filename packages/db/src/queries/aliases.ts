import { and, eq, inArray } from "drizzle-orm";
import type { Database } from "../database.ts";
import { aliases } from "../schema/index.ts";
import { type Author, appendAudit, auditIfChanged } from "./audit.ts";

/** All of an account's, or those with the given names. */
export function listAliases(db: Database, accountId: string, names?: readonly string[]) {
  return db
    .select({ name: aliases.name, members: aliases.members })
    .from(aliases)
    .where(and(eq(aliases.accountId, accountId), names && inArray(aliases.name, names)))
    .orderBy(aliases.name);
}

/** Call it with the account locked. */
export async function saveAlias(tx: Database, author: Author, alias: typeof aliases.$inferInsert) {
  const { accountId, name, members } = alias;
  await tx
    .insert(aliases)
    .values(alias)
    .onConflictDoUpdate({ target: [aliases.accountId, aliases.name], set: { members } });
  await appendAudit(tx, author, { action: "alias.save", accountId, target: name, peers: members });
}

export function deleteAlias(db: Database, author: Author, accountId: string, name: string): Promise<boolean> {
  const alias = and(eq(aliases.accountId, accountId), eq(aliases.name, name));
  return auditIfChanged(db, author, { action: "alias.delete", accountId, target: name }, (tx) =>
    tx.delete(aliases).where(alias).returning(),
  );
}
