import { and, eq, isNull, ne, or, sql } from "drizzle-orm";
import { type Database, onlyRow } from "../database.ts";
import { transactEvenWhenFull } from "../reserve.ts";
import {
  accounts,
  accountTokens,
  agents,
  aliases,
  approvals,
  auditSources,
  bridges,
  eventLogs,
  events,
  identities,
  loginLinks,
  pairings,
  passkeys,
  pushBrowsers,
  recoveryCodes,
  ruleNotices,
  sessions,
  signUpCounts,
} from "../schema/index.ts";
import { isAgent } from "./agents.ts";
import { type AuditEvent, type Author, appendAudit } from "./audit.ts";
import { type Span, within } from "./span.ts";

export type Account = typeof accounts.$inferSelect;

const OWNER_NAME = "owner";

export const isOwnerName = (name: string) => name.toLowerCase() === OWNER_NAME;

export const liveAccount = (id: string) => and(eq(accounts.id, id), isNull(accounts.deletedAt));

export async function findOwner(db: Database): Promise<Account | undefined> {
  return (await db.select().from(accounts).where(eq(accounts.isOwner, true)))[0];
}

/** Call it in a transaction. Undefined when the name is taken. */
export async function insertAccount(
  tx: Database,
  author: Author,
  account: Pick<typeof accounts.$inferInsert, "id" | "name" | "isOwner" | "agentLimit" | "selfRegistered">,
): Promise<Account | undefined> {
  const [created] = await tx
    .insert(accounts)
    .values({ ...account, createdAt: author.now })
    .onConflictDoNothing()
    .returning();
  if (created) await appendAudit(tx, author, { action: "account.create", accountId: created.id });
  return created;
}

const liveAccountNamed = (name: string) =>
  and(sql`lower(${accounts.name}) = lower(${name})`, isNull(accounts.deletedAt));

export async function findAccountNamed(db: Database, name: string): Promise<Account | undefined> {
  return (await db.select().from(accounts).where(liveAccountNamed(name)))[0];
}

/** The named account, or with no name the relay owner's. It is made if missing. */
export async function ensureAccount(tx: Database, author: Author, name = OWNER_NAME): Promise<Account> {
  const isOwner = isOwnerName(name);
  const created = await insertAccount(tx, author, { name, isOwner });
  if (created) return created;
  const wanted = isOwner ? eq(accounts.isOwner, true) : liveAccountNamed(name);
  return onlyRow(await tx.select().from(accounts).where(wanted));
}

/** Until the transaction ends, nobody else deletes the account or adds to it. Undefined if it is deleted. */
export async function lockAccount(tx: Database, id: string): Promise<Account | undefined> {
  return (await tx.select().from(accounts).where(liveAccount(id)).for("no key update"))[0];
}

/** Its live agents, and those deleted after `deletedAfter`. */
export function countAgents(db: Database, accountId: string, deletedIn: Span): Promise<number> {
  const counted = or(isNull(agents.deletedAt), within(agents.deletedAt, deletedIn));
  return db.$count(agents, and(eq(agents.accountId, accountId), isAgent, counted));
}

/** Suspends an account that is about to be deleted. */
export async function shutOutAccount(db: Database, author: Author, id: string): Promise<void> {
  await transactEvenWhenFull(db, (tx) =>
    tx.update(accounts).set({ suspendedAt: author.now }).where(liveAccount(id)),
  );
}

/** An account is deleted only once it has no agents. Until then this returns some of their handles. */
export function deleteAccountIfEmpty(
  db: Database,
  author: Author,
  id: string,
  { byOwner }: { byOwner: boolean },
): Promise<string[]> {
  return transactEvenWhenFull(db, async (tx) => {
    if (!(await lockAccount(tx, id))) return [];
    const left = await tx
      .select({ handle: agents.handle })
      .from(agents)
      .where(and(eq(agents.accountId, id), isNull(agents.deletedAt)))
      .limit(100);
    if (left.length > 0) return left.map(({ handle }) => handle);

    for (const table of [
      sessions,
      loginLinks,
      passkeys,
      recoveryCodes,
      identities,
      aliases,
      pairings,
      pushBrowsers,
      approvals,
      ruleNotices,
      bridges,
      accountTokens,
      events,
      eventLogs,
    ]) {
      await tx.delete(table).where(eq(table.accountId, id));
    }
    await appendAudit(tx, author, { action: "account.delete", accountId: id });
    // Its name is erased, unless the relay's owner has done something to it, and so has Activity that names it.
    const byTheOwner = sql`${auditSources.actor} = (select 'account:' || id from agentmail.accounts where is_owner)`;
    const isNamed = (await tx.$count(auditSources, and(byTheOwner, eq(auditSources.accountId, id)))) > 0;
    await tx
      .update(accounts)
      .set({ name: isNamed ? undefined : "", deletedAt: author.now })
      .where(eq(accounts.id, id));
    if (byOwner) await auditAsOwner(tx, author, { action: "oversight.delete", target: id });
    return [];
  });
}

/** Counts a registration in the hour that ends at `expiresAt`, and returns that hour's count. */
export async function countSignUp(tx: Database, source: Uint8Array, expiresAt: number): Promise<number> {
  return onlyRow(
    await tx
      .insert(signUpCounts)
      .values({ source, expiresAt, count: 1 })
      .onConflictDoUpdate({
        target: [signUpCounts.source, signUpCounts.expiresAt],
        set: { count: sql`${signUpCounts.count} + 1` },
      })
      .returning({ count: signUpCounts.count }),
  ).count;
}

/** False when another account has the name. */
export function renameAccount(db: Database, author: Author, id: string, name: string): Promise<boolean> {
  return db.transaction(async (tx) => {
    if ((await tx.$count(accounts, and(liveAccountNamed(name), ne(accounts.id, id)))) > 0) return false;
    await tx.update(accounts).set({ name }).where(liveAccount(id));
    await appendAudit(tx, author, { action: "account.rename", accountId: id });
    return true;
  });
}

/** For what is done to the relay as a whole, which appears in its owner's activity. */
export async function auditAsOwner(
  tx: Database,
  author: Author,
  event: Pick<AuditEvent, "action" | "target" | "peers">,
) {
  await appendAudit(tx, author, { ...event, accountId: (await findOwner(tx))?.id ?? null });
}
