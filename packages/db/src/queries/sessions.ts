// Signed-in browsers, and the one-use links that start them.

import { and, eq, isNull, lte, ne } from "drizzle-orm";
import type { Database } from "../database.ts";
import {
  accounts,
  invitations,
  loginLinks,
  pairings,
  sessions,
  signUpCounts,
  spentChallenges,
} from "../schema/index.ts";
import type { Account } from "./accounts.ts";
import { type Author, appendAudit } from "./audit.ts";
import { signOutUntiedPushBrowsers } from "./push.ts";
import { type Span, within } from "./span.ts";

type Token = typeof sessions.$inferInsert;

export async function insertSession(tx: Database, author: Author, method: string, session: Token) {
  const { accountId } = session;
  await tx.insert(sessions).values(session);
  await tx.update(accounts).set({ lastSignInAt: author.now }).where(eq(accounts.id, accountId));
  await appendAudit(tx, author, { action: "session.start", accountId, target: method });
}

async function findBearer(
  db: Database,
  table: typeof sessions | typeof loginLinks,
  hash: Uint8Array,
  valid: Span,
): Promise<Account | undefined> {
  const [found] = await db
    .select({ account: accounts })
    .from(table)
    .innerJoin(accounts, eq(accounts.id, table.accountId))
    .where(and(eq(table.hash, hash), within(table.expiresAt, valid), isNull(accounts.deletedAt)));
  return found?.account;
}

export const findSessionAccount = (db: Database, hash: Uint8Array, valid: Span) =>
  findBearer(db, sessions, hash, valid);

export const findLinkAccount = (db: Database, hash: Uint8Array, valid: Span) =>
  findBearer(db, loginLinks, hash, valid);

/** Ends the session with this hash, or all of the account's others. Returns how many there were. */
export function endSessions(
  db: Database,
  author: Author,
  accountId: string,
  { which, hash }: { which: "this" | "others"; hash: Uint8Array },
): Promise<number> {
  return db.transaction(async (tx) => {
    const { length } = await tx
      .delete(sessions)
      .where(and(eq(sessions.accountId, accountId), (which === "this" ? eq : ne)(sessions.hash, hash)))
      .returning({ hash: sessions.hash });
    if (which === "others") await signOutUntiedPushBrowsers(tx, accountId);
    const action = which === "this" ? "session.end" : "session.end_others";
    if (length > 0) await appendAudit(tx, author, { action, accountId });
    return length;
  });
}

export async function insertLoginLink(tx: Database, author: Author, link: Token): Promise<void> {
  await tx.insert(loginLinks).values(link);
  await appendAudit(tx, author, { action: "session.link", accountId: link.accountId });
}

/** Returns the id of the account that it signs in, to one caller only. */
export async function spendLoginLink(tx: Database, hash: Uint8Array, valid: Span) {
  const [link] = await tx
    .delete(loginLinks)
    .where(and(eq(loginLinks.hash, hash), within(loginLinks.expiresAt, valid)))
    .returning({ accountId: loginLinks.accountId });
  return link?.accountId;
}

/** Every query ignores such rows already, so this only frees their space. */
export async function forgetExpiredTokens(db: Database, before: number): Promise<void> {
  for (const table of [sessions, loginLinks, invitations, spentChallenges, signUpCounts, pairings]) {
    await db.delete(table).where(lte(table.expiresAt, before));
  }
}
