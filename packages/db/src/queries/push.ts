import { and, desc, eq, exists, inArray, isNull, or } from "drizzle-orm";
import type { Database } from "../database.ts";
import { transactEvenWhenFull } from "../reserve.ts";
import { pushBrowsers, sessions } from "../schema/index.ts";
import { type Author, appendAudit, auditIfChanged } from "./audit.ts";
import { type Span, within } from "./span.ts";

const { hash, accountId, createdAt, sessionHash } = pushBrowsers;

/** No session has this hash. */
const SIGNED_OUT = new Uint8Array();

export function listPushBrowsers(db: Database, account: string) {
  return db.select().from(pushBrowsers).where(eq(accountId, account));
}

/** Those whose session has not ended. `valid` is when a good one expires. */
export function listSignedInPushBrowsers(db: Database, account: string, valid: Span) {
  const session = db
    .select({ hash: sessions.hash })
    .from(sessions)
    .where(and(eq(sessions.hash, sessionHash), within(sessions.expiresAt, valid)));
  return db
    .select()
    .from(pushBrowsers)
    .where(and(eq(accountId, account), or(isNull(sessionHash), exists(session))));
}

/** Notes who is signed in at a browser. If its notifications are another account's, they stop. */
export function tiePushBrowser(
  db: Database,
  browser: { hash: Uint8Array; accountId: string; sessionHash: Uint8Array; sealed?: Uint8Array },
): Promise<void> {
  return transactEvenWhenFull(db, async (tx) => {
    const [found] = await tx.select({ accountId }).from(pushBrowsers).where(eq(hash, browser.hash));
    if (!found) return;
    await tx
      .update(pushBrowsers)
      .set(
        found.accountId === browser.accountId
          ? { sessionHash: browser.sessionHash, sealed: browser.sealed }
          : { sessionHash: SIGNED_OUT },
      )
      .where(and(eq(hash, browser.hash), eq(accountId, found.accountId)));
  });
}

/** For signing out other browsers: one that is tied to no session may be any of them. */
export async function signOutUntiedPushBrowsers(tx: Database, account: string): Promise<void> {
  await tx
    .update(pushBrowsers)
    .set({ sessionHash: SIGNED_OUT })
    .where(and(eq(accountId, account), isNull(sessionHash)));
}

/** Call it with the account locked. Browsers vanish without a word, so past `most` the oldest make room. */
export async function savePushBrowser(
  tx: Database,
  author: Author,
  browser: Omit<typeof pushBrowsers.$inferInsert, "createdAt">,
  most: number,
): Promise<void> {
  await tx.delete(pushBrowsers).where(eq(hash, browser.hash));
  const theirs = tx.select({ hash }).from(pushBrowsers).where(eq(accountId, browser.accountId));
  await tx.delete(pushBrowsers).where(inArray(hash, theirs.orderBy(desc(createdAt)).offset(most - 1)));
  await tx.insert(pushBrowsers).values({ ...browser, createdAt: author.now });
  await appendAudit(tx, author, { action: "push.add", accountId: browser.accountId });
}

export function deletePushBrowser(
  db: Database,
  author: Author,
  browser: { hash: Uint8Array; accountId: string },
) {
  const theirs = and(eq(hash, browser.hash), eq(accountId, browser.accountId));
  const event = { action: "push.remove", accountId: browser.accountId };
  return auditIfChanged(db, author, event, (tx) => tx.delete(pushBrowsers).where(theirs).returning());
}
