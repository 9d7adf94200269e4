import {
  type AnyColumn,
  and,
  desc,
  eq,
  getTableColumns,
  gt,
  inArray,
  isNotNull,
  isNull,
  lt,
  lte,
  min,
  notInArray,
  or,
  sql,
} from "drizzle-orm";
import { type Database, onlyRow } from "../database.ts";
import { toTimestamp } from "../schema/columns.ts";
import { accounts, agents, webhookDeliveries as deliveries, webhooks } from "../schema/index.ts";
import { type Author, appendAudit, auditIfChanged } from "./audit.ts";
import { callFunction } from "./call-function.ts";
import { deleteSome } from "./delete-some.ts";

export type WebhookDelivery = typeof deliveries.$inferSelect;

const pendingOf = (handle: string) => and(eq(deliveries.handle, handle), isNotNull(deliveries.dueAt));

/** Those whose deliveries are to wait. */
export interface Busy {
  handles: string[];
  accountIds: string[];
}

function isFree(db: Database, { handles, accountIds }: Busy) {
  const theirAgents = db
    .select({ handle: agents.handle })
    .from(agents)
    .where(inArray(agents.accountId, accountIds));
  return and(notInArray(deliveries.handle, handles), notInArray(deliveries.handle, theirAgents));
}

export async function findWebhook(db: Database, handle: string) {
  const [found] = await db
    .select({ sealed: webhooks.sealed, enabled: webhooks.enabled, suspendedAt: accounts.suspendedAt })
    .from(webhooks)
    .innerJoin(agents, eq(agents.handle, webhooks.handle))
    .innerJoin(accounts, eq(accounts.id, agents.accountId))
    .where(eq(webhooks.handle, handle));
  return found;
}

/** Call it with the agent locked. What is still queued goes to the new address. */
export async function saveWebhook(
  tx: Database,
  author: Author,
  handle: string,
  sealed: Uint8Array,
  action: string,
) {
  const set = { sealed, enabled: true };
  await tx
    .insert(webhooks)
    .values({ handle, ...set })
    .onConflictDoUpdate({ target: webhooks.handle, set });
  await appendAudit(tx, author, { action, handle });
}

/** With its queue and its log. */
export function deleteWebhook(db: Database, author: Author, handle: string): Promise<void> {
  return db.transaction(async (tx) => {
    const { length } = await tx.delete(webhooks).where(eq(webhooks.handle, handle)).returning();
    await tx.delete(deliveries).where(eq(deliveries.handle, handle));
    if (length > 0) await appendAudit(tx, author, { action: "webhook.delete", handle });
  });
}

/** Does nothing if the owner has changed the webhook since it was read. */
export function disableWebhook(db: Database, author: Author, handle: string, sealed: Uint8Array) {
  return db.transaction(async (tx) => {
    const { length } = await tx
      .update(webhooks)
      .set({ enabled: false })
      .where(and(eq(webhooks.handle, handle), eq(webhooks.sealed, sealed), eq(webhooks.enabled, true)))
      .returning();
    if (length === 0) return;
    await tx.update(deliveries).set({ dueAt: null }).where(pendingOf(handle));
    await appendAudit(tx, author, { action: "webhook.disable", handle });
  });
}

/** Or returns the one that is still to be sent, so that tests cannot flood a receiver. */
export function queueTestDelivery(db: Database, author: Author, handle: string): Promise<string> {
  return db.transaction(async (tx) => {
    await tx.select().from(webhooks).where(eq(webhooks.handle, handle)).for("update");
    const [queued] = await tx
      .select()
      .from(deliveries)
      .where(and(pendingOf(handle), isNull(deliveries.sender)))
      .limit(1);
    if (queued) return queued.id;
    const row = { handle, createdAt: author.now, dueAt: author.now };
    await appendAudit(tx, author, { action: "webhook.test", handle });
    return onlyRow(await tx.insert(deliveries).values(row).returning({ id: deliveries.id })).id;
  });
}

/** Call it in the commit that ends the request. False if no webhook is to be called. */
export const queueRequestDelivery = (
  tx: Database,
  { id, handle, state }: { id: string; handle: string; state: string },
  now: number,
) =>
  callFunction<boolean>(tx, "announce", {
    now: toTimestamp(now),
    handle,
    id,
    threadId: null,
    sender: handle,
    requestState: state,
  });

/** Makes one due now. False if the agent has none with that id. */
export function requeueDelivery(db: Database, author: Author, handle: string, id: string): Promise<boolean> {
  const delivery = and(eq(deliveries.handle, handle), eq(deliveries.id, id));
  return auditIfChanged(db, author, { action: "webhook.retry", handle, target: id }, (tx) =>
    tx.update(deliveries).set({ dueAt: author.now }).where(delivery).returning(),
  );
}

/** Newest first. */
export function listDeliveries(db: Database, handle: string, before: number | undefined, limit: number) {
  return db
    .select()
    .from(deliveries)
    .where(
      and(eq(deliveries.handle, handle), before === undefined ? undefined : lt(deliveries.position, before)),
    )
    .orderBy(desc(deliveries.position))
    .limit(limit);
}

/** Takes the longest-due delivery of any agent but the `busy` ones. Should its taker die, it is due again at `until`. */
export async function claimDelivery(
  db: Database,
  { now, until, busy }: { now: number; until: number; busy: Busy },
) {
  const next = db
    .select({ id: deliveries.id })
    .from(deliveries)
    .where(and(lte(deliveries.dueAt, now), isFree(db, busy)))
    .orderBy(deliveries.dueAt)
    .limit(1)
    .for("update", { skipLocked: true });
  const [claimed] = await db
    .update(deliveries)
    .set({ dueAt: until, attempts: sql`${deliveries.attempts} + 1` })
    .from(agents)
    .where(and(sql`${deliveries.id} = ${next}`, eq(agents.handle, deliveries.handle)))
    .returning({ ...getTableColumns(deliveries), accountId: agents.accountId });
  return claimed;
}

export async function recordAttempt(
  db: Database,
  { id, attempts }: WebhookDelivery,
  result: Pick<WebhookDelivery, "attemptedAt" | "outcome" | "dueAt">,
): Promise<void> {
  await db
    .update(deliveries)
    .set(result)
    .where(and(eq(deliveries.id, id), eq(deliveries.attempts, attempts)));
}

/** Brings back to `now` the deliveries that were made or tried after `latest`, or are due after `latestDue`. */
export async function rewindDeliveries(
  db: Database,
  { now, latest, latestDue }: { now: number; latest: number; latestDue: number },
): Promise<void> {
  const { createdAt, attemptedAt, dueAt } = deliveries;
  const rewound = (time: AnyColumn) =>
    sql`case when ${time} > ${toTimestamp(now)} then ${toTimestamp(now)} else ${time} end`;
  await db
    .update(deliveries)
    .set({ createdAt: rewound(createdAt), attemptedAt: rewound(attemptedAt), dueAt: rewound(dueAt) })
    .where(
      or(gt(createdAt, latest), and(isNotNull(dueAt), or(gt(attemptedAt, latest), gt(dueAt, latestDue)))),
    );
}

export async function nextDueTime(db: Database, busy: Busy): Promise<number | null> {
  const pending = and(isNotNull(deliveries.dueAt), isFree(db, busy));
  return onlyRow(
    await db
      .select({ at: min(deliveries.dueAt) })
      .from(deliveries)
      .where(pending),
  ).at;
}

export const forgetDeliveries = (db: Database, before: number, limit: number) =>
  deleteSome(db, deliveries, lt(deliveries.createdAt, before), limit);
