import { and, eq, isNull, notExists, sql } from "drizzle-orm";
import type { Database } from "../database.ts";
import { accounts, agents, bridges, passkeys } from "../schema/index.ts";
import { type Author, appendAudit } from "./audit.ts";

const needsApproval = and(sql`${agents.sendPolicy} <> 'free'`, isNull(agents.deletedAt));

/** Whether it has an agent that needs approval, or a bridge. */
export async function needsPasskey(db: Database, accountId: string): Promise<boolean> {
  const theirs = and(eq(agents.accountId, accountId), needsApproval);
  const found = await db
    .select({ handle: agents.handle })
    .from(agents)
    .where(theirs)
    .unionAll(db.select({ handle: bridges.handle }).from(bridges).where(eq(bridges.accountId, accountId)))
    .limit(1);
  return found.length > 0;
}

/** Agents that need approval and whose account has no passkey, so that whoever signs in to it first decides for them. */
export function countUnsupervised(db: Database): Promise<number> {
  const theirs = db
    .select({ id: passkeys.id })
    .from(passkeys)
    .where(eq(passkeys.accountId, agents.accountId));
  return db.$count(agents, and(needsApproval, notExists(theirs)));
}

/** Call it with the account locked. */
export async function setRecovery(
  tx: Database,
  author: Author,
  accountId: string,
  { recoveryAt, action }: { recoveryAt: number | null; action: "start" | "cancel" | "finish" },
): Promise<void> {
  await tx.update(accounts).set({ recoveryAt }).where(eq(accounts.id, accountId));
  await appendAudit(tx, author, { action: `recovery.${action}`, accountId });
}
