import { and, eq, isNull } from "drizzle-orm";
import { type Database, onlyRow } from "../database.ts";
import { accounts, pairings, accountTokens as tokens } from "../schema/index.ts";
import { type Author, appendAudit } from "./audit.ts";

export type AccountToken = typeof tokens.$inferSelect;

const liveTokensOf = (accountId: string) => and(eq(tokens.accountId, accountId), isNull(tokens.revokedAt));

/** Those that are not revoked, oldest first. */
export const listTokens = (db: Database, accountId: string) =>
  db.select().from(tokens).where(liveTokensOf(accountId)).orderBy(tokens.createdAt, tokens.id);

export async function findToken(db: Database, hash: Uint8Array) {
  const [found] = await db
    .select({ token: tokens, account: accounts })
    .from(tokens)
    .innerJoin(accounts, eq(accounts.id, tokens.accountId))
    .where(and(eq(tokens.hash, hash), isNull(accounts.deletedAt)));
  return found;
}

/** Call it in a transaction. Returns the token's id. */
export async function insertToken(
  tx: Database,
  author: Author,
  token: Pick<AccountToken, "accountId" | "name" | "hash" | "hint" | "endsAt">,
): Promise<string> {
  const { id } = onlyRow(
    await tx
      .insert(tokens)
      .values({ ...token, createdAt: author.now })
      .returning({ id: tokens.id }),
  );
  await appendAudit(tx, author, { action: "token.create", accountId: token.accountId, target: id });
  return id;
}

/** False if the account has no such token. */
export function revokeToken(db: Database, author: Author, accountId: string, id: string): Promise<boolean> {
  return db.transaction(async (tx) => {
    const { length } = await tx
      .update(tokens)
      .set({ revokedAt: author.now })
      .where(and(eq(tokens.id, id), liveTokensOf(accountId)))
      .returning({ id: tokens.id });
    if (length === 0) return false;
    await tx
      .delete(pairings)
      .where(
        and(eq(pairings.accountId, accountId), eq(pairings.actor, `token:${id}`), isNull(pairings.keyId)),
      );
    await appendAudit(tx, author, { action: "token.revoke", accountId, target: id });
    return true;
  });
}

export async function recordTokenUse(db: Database, id: string, now: number): Promise<void> {
  await db.update(tokens).set({ lastUsedAt: now }).where(eq(tokens.id, id));
}
