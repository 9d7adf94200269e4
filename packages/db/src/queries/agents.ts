import { and, eq, gt, isNull, or, sql } from "drizzle-orm";
import type { Database } from "../database.ts";
import { toTimestamp } from "../schema/columns.ts";
import {
  accounts,
  agents,
  aliases,
  apiKeys,
  approvals,
  blocks,
  bridgeGrants,
  contactRequests,
  contacts,
  domainContacts,
  keyEpochs,
  loopStops,
  mailboxes,
  mailPushes,
  pins,
  remoteBlocks,
  webhookDeliveries,
  webhooks,
} from "../schema/index.ts";
import { type Author, appendAudit, auditIfChanged } from "./audit.ts";
import { emptyMailbox } from "./change-copies.ts";

type AgentRow = typeof agents.$inferSelect;

/** A person's row has an account and a mailbox too, and belongs in no list or count of agents. */
export const isAgent = sql`${agents.kind} = 'agent'`;

export interface StoredKeys {
  keyId: Uint8Array;
  wrappedKeyring: Uint8Array;
  epoch: Omit<typeof keyEpochs.$inferSelect, "handle">;
}

export interface NewAgent extends StoredKeys {
  handle: string;
  /** Null makes a built-in agent, which has no mailbox. */
  accountId: string | null;
  custody: AgentRow["custody"];
  sendPolicy?: AgentRow["sendPolicy"];
  accepts?: AgentRow["accepts"];
  isolated?: boolean;
  displayName?: string;
  description?: string;
}

/** Call it in a transaction. False when the handle is taken. */
export async function insertAgent(tx: Database, author: Author, { epoch, ...agent }: NewAgent) {
  const { handle } = agent;
  const inserted = await tx
    .insert(agents)
    .values({ ...agent, kind: agent.accountId === null ? "built_in" : "agent", createdAt: author.now })
    .onConflictDoNothing()
    .returning({ handle: agents.handle });
  if (inserted.length === 0) return false;
  await tx.insert(keyEpochs).values({ ...epoch, handle });
  if (agent.accountId !== null) await tx.insert(mailboxes).values({ handle });
  await appendAudit(tx, author, { action: "agent.create", handle });
  return true;
}

/** Every account's agents, by handle. */
export function listAgents(db: Database, after: string, limit: number) {
  return db
    .select({
      handle: agents.handle,
      account: accounts.name,
      custody: agents.custody,
      keyId: agents.keyId,
      createdAt: agents.createdAt,
      unread: mailboxes.unread,
      usedBytes: mailboxes.receivedBytes,
    })
    .from(agents)
    .innerJoin(accounts, eq(accounts.id, agents.accountId))
    .innerJoin(mailboxes, eq(mailboxes.handle, agents.handle))
    .where(and(gt(agents.handle, after), isAgent, isNull(agents.deletedAt)))
    .orderBy(agents.handle)
    .limit(limit);
}

/** Also true of a deleted agent's handle. */
export async function isHandleTaken(db: Database, handle: string): Promise<boolean> {
  return (await db.$count(agents, eq(agents.handle, handle))) > 0;
}

export const liveAgent = (handle: string) => and(eq(agents.handle, handle), isNull(agents.deletedAt));

/** Undefined for a deleted or built-in agent, a bridge and a person. */
export async function accountOfAgent(db: Database, handle: string) {
  const [agent] = await db
    .select({ accountId: agents.accountId })
    .from(agents)
    .where(and(liveAgent(handle), eq(agents.kind, "agent")));
  return agent?.accountId ?? undefined;
}

type AgentChange = Partial<
  Pick<
    AgentRow,
    | "displayName"
    | "description"
    | "accepts"
    | "acceptsRemote"
    | "isolated"
    | "listed"
    | "paused"
    | "sendPolicy"
  >
>;

export function updateAgent(
  db: Database,
  author: Author,
  { handle, action }: { handle: string; action: string },
  change: AgentChange,
) {
  const differences = Object.entries(change).map(
    ([name, value]) => sql`${agents[name as keyof AgentChange]} is distinct from ${value}`,
  );
  const differing = and(liveAgent(handle), or(...differences));
  return auditIfChanged(db, author, { action, handle }, (tx) =>
    tx.update(agents).set(change).where(differing).returning({ handle: agents.handle }),
  );
}

/** Destroys its private keys, mail and address book. The handle and public keys stay, for others' old mail. */
export function deleteAgent(db: Database, author: Author, handle: string): Promise<void> {
  return emptyMailbox(db, author, { handle }, async (tx) => {
    const [agent] = await tx
      .update(agents)
      .set({
        deletedAt: author.now,
        wrappedKeyring: new Uint8Array(),
        displayName: null,
        description: null,
        listed: false,
      })
      .where(liveAgent(handle))
      .returning({ accountId: agents.accountId });
    if (!agent?.accountId) return;
    // A mailbox that moves on makes its waiters check their keys, on every relay.
    await tx
      .update(mailboxes)
      .set({ lastSeq: sql`${mailboxes.lastSeq} + 1` })
      .where(eq(mailboxes.handle, handle));
    await tx
      .update(apiKeys)
      .set({ name: "", revokedAt: sql`coalesce(${apiKeys.revokedAt}, ${toTimestamp(author.now)})` })
      .where(eq(apiKeys.handle, handle));
    for (const table of [
      contacts,
      blocks,
      domainContacts,
      remoteBlocks,
      contactRequests,
      pins,
      webhooks,
      webhookDeliveries,
      loopStops,
      mailPushes,
      approvals,
    ])
      await tx.delete(table).where(eq(table.handle, handle));
    await tx.delete(bridgeGrants).where(eq(bridgeGrants.agent, handle));
    await tx
      .update(aliases)
      .set({ members: sql`array_remove(${aliases.members}, ${handle})` })
      .where(sql`${handle} = any(${aliases.members})`);
    await appendAudit(tx, author, { action: "agent.delete", handle });
  });
}
