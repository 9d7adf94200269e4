import { and, eq } from "drizzle-orm";
import type { Database } from "../database.ts";
import { passkeys, spentChallenges } from "../schema/index.ts";
import { type Author, appendAudit } from "./audit.ts";

export type Passkey = typeof passkeys.$inferSelect;

export function listPasskeys(db: Database, accountId: string): Promise<Passkey[]> {
  return db.select().from(passkeys).where(eq(passkeys.accountId, accountId)).orderBy(passkeys.createdAt);
}

export async function findPasskey(db: Database, credentialId: string): Promise<Passkey | undefined> {
  return (await db.select().from(passkeys).where(eq(passkeys.credentialId, credentialId)))[0];
}

/** Call it in a transaction. Returns its id, unless some account has this credential already. */
export async function insertPasskey(
  tx: Database,
  author: Author,
  passkey: Omit<Passkey, "id" | "createdAt" | "lastUsedAt">,
): Promise<string | undefined> {
  const [added] = await tx
    .insert(passkeys)
    .values({ ...passkey, createdAt: author.now })
    .onConflictDoNothing()
    .returning({ id: passkeys.id });
  if (added)
    await appendAudit(tx, author, {
      action: "passkey.add",
      accountId: passkey.accountId,
      target: added.id,
      name: passkey.name,
    });
  return added?.id;
}

/** False when the passkey has been removed since it was read. */
export async function recordPasskeyUse(tx: Database, id: string, counter: number, now: number) {
  const use = tx.update(passkeys).set({ counter, lastUsedAt: now }).where(eq(passkeys.id, id));
  return (await use.returning()).length > 0;
}

export function deletePasskey(db: Database, author: Author, accountId: string, id: string): Promise<boolean> {
  return db.transaction(async (tx) => {
    const [removed] = await tx
      .delete(passkeys)
      .where(and(eq(passkeys.id, id), eq(passkeys.accountId, accountId)))
      .returning({ target: passkeys.id, name: passkeys.name });
    if (removed) await appendAudit(tx, author, { action: "passkey.remove", accountId, ...removed });
    return removed !== undefined;
  });
}

/** True for the first caller only. */
export async function spendChallenge(tx: Database, challenge: typeof spentChallenges.$inferInsert) {
  return (await tx.insert(spentChallenges).values(challenge).onConflictDoNothing().returning()).length > 0;
}
