import { and, eq, isNull, ne } from "drizzle-orm";
import { type Database, onlyRow } from "../database.ts";
import { pairings } from "../schema/index.ts";
import { type Author, appendAudit } from "./audit.ts";
import { type Span, within } from "./span.ts";

export type PairingRow = typeof pairings.$inferSelect;

/** An earlier code for the same handle stops working. */
export function insertPairing(db: Database, author: Author, pairing: typeof pairings.$inferInsert) {
  const { accountId, handle, hash } = pairing;
  return db.transaction(async (tx) => {
    // A repeat of one request has the same code, and must not replace the row that it is about to be given.
    const replaced = and(
      eq(pairings.accountId, accountId),
      eq(pairings.handle, handle),
      ne(pairings.hash, hash),
    );
    await tx.delete(pairings).where(replaced);
    await appendAudit(tx, author, { action: "agent.pairing_code", accountId, target: handle });
    return onlyRow(
      await tx
        .insert(pairings)
        .values({ ...pairing, actor: author.actor })
        .returning(),
    );
  });
}

export async function findPairing(db: Database, accountId: string, id: string) {
  const own = and(eq(pairings.accountId, accountId), eq(pairings.id, id));
  return (await db.select().from(pairings).where(own))[0];
}

const isUsable = (hash: Uint8Array, valid: Span) =>
  and(eq(pairings.hash, hash), isNull(pairings.keyId), within(pairings.expiresAt, valid));

export async function findUsablePairing(db: Database, hash: Uint8Array, valid: Span) {
  return (await db.select().from(pairings).where(isUsable(hash, valid)))[0];
}

/** True for the first caller only. */
export async function spendPairing(tx: Database, hash: Uint8Array, valid: Span, keyId: Uint8Array) {
  return (await tx.update(pairings).set({ keyId }).where(isUsable(hash, valid)).returning()).length > 0;
}

/** Codes that were made without a passkey check must not outlast the moment from which one is needed. */
export async function withdrawPairings(tx: Database, accountId: string): Promise<void> {
  await tx.delete(pairings).where(and(eq(pairings.accountId, accountId), isNull(pairings.keyId)));
}
