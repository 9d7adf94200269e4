// What the relay's owner sees of other accounts, and does to them. None of it touches mail.

import { and, eq, isNull, sql } from "drizzle-orm";
import { type Database, onlyRow } from "../database.ts";
import { accounts, agents, mailboxes } from "../schema/index.ts";
import { type Account, auditAsOwner, liveAccount } from "./accounts.ts";
import { isAgent } from "./agents.ts";
import { type Author, appendAudit } from "./audit.ts";
import { mentions, type Search } from "./search.ts";
import { databaseBytes } from "./server-facts.ts";

const usageColumns = {
  agents: sql`count(*) filter (where ${isAgent})`.mapWith(Number),
  mailBytes: sql`coalesce(sum(${mailboxes.receivedBytes} + ${mailboxes.sentBytes}), 0)`.mapWith(Number),
};

/** By name. */
export function listAccounts(db: Database, { query, after, limit }: Search) {
  const usage = db
    .select({ agents: usageColumns.agents.as("agents"), mailBytes: usageColumns.mailBytes.as("mail_bytes") })
    .from(agents)
    .innerJoin(mailboxes, eq(mailboxes.handle, agents.handle))
    .where(and(eq(agents.accountId, accounts.id), isNull(agents.deletedAt)))
    .as("usage");
  const name = sql`lower(${accounts.name})`;
  return db
    .select({ account: accounts, agents: usage.agents, mailBytes: usage.mailBytes })
    .from(accounts)
    .crossJoinLateral(usage)
    .where(and(isNull(accounts.deletedAt), sql`${name} > lower(${after})`, mentions(query, accounts.name)))
    .orderBy(name)
    .limit(limit);
}

export async function findAccount(db: Database, id: string): Promise<Account | undefined> {
  return (await db.select().from(accounts).where(liveAccount(id)))[0];
}

export async function measureStorage(db: Database) {
  const usage = await db
    .select({
      ...usageColumns,
      databaseBytes,
    })
    .from(agents)
    .innerJoin(mailboxes, eq(mailboxes.handle, agents.handle))
    .where(isNull(agents.deletedAt));
  return { ...onlyRow(usage), accounts: await db.$count(accounts, isNull(accounts.deletedAt)) };
}

export function updateAccount(
  db: Database,
  author: Author,
  { accountId, action }: { accountId: string; action: string },
  change: Partial<Pick<Account, "suspendedAt" | "agentLimit">>,
): Promise<void> {
  return db.transaction(async (tx) => {
    await tx.update(accounts).set(change).where(liveAccount(accountId));
    await appendAudit(tx, author, { action, accountId });
    await auditAsOwner(tx, author, { action: action.replace("account.", "oversight."), target: accountId });
  });
}

/** Null puts a limit back to the relay's setting. */
export function setMailboxLimits(
  db: Database,
  author: Author,
  handle: string,
  limits: { quotaBytes: number | null; dailyLimit: number | null },
): Promise<void> {
  return db.transaction(async (tx) => {
    await tx
      .update(mailboxes)
      .set({ ...limits, refusedSeq: null })
      .where(eq(mailboxes.handle, handle));
    await appendAudit(tx, author, { action: "agent.set_limits", handle });
    await auditAsOwner(tx, author, { action: "oversight.set_agent_limits", peers: [handle] });
  });
}
