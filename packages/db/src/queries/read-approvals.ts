import {
  and,
  desc,
  eq,
  getTableColumns,
  gt,
  inArray,
  isNotNull,
  isNull,
  lte,
  ne,
  notInArray,
  or,
  type SQL,
  sql,
} from "drizzle-orm";
import { type Database, perDatabase } from "../database.ts";
import { toTimestamp } from "../schema/columns.ts";
import { approvals, bridges, messages } from "../schema/index.ts";
import { type Span, within } from "./span.ts";

const { held: _held, ...columns } = getTableColumns(approvals);
export const withoutMessage = columns;

export type Approval = Omit<typeof approvals.$inferSelect, "held">;

/** An agent's requests, or an account's. */
export type Requester = { handle: string } | { accountId: string };

export const askedBy = (who: Requester) =>
  "handle" in who ? eq(approvals.handle, who.handle) : eq(approvals.accountId, who.accountId);
export const selectApprovals = (db: Database, condition: SQL | undefined) =>
  db.select(withoutMessage).from(approvals).where(condition);
const isPending = (who: Requester, inTime: Span) =>
  and(askedBy(who), eq(approvals.state, "pending"), within(approvals.dueAt, inTime));
const isOverdue = ({ after, upTo }: Span) => or(lte(approvals.dueAt, after), gt(approvals.dueAt, upTo));

export async function findApproval(db: Database, who: Requester, id: string): Promise<Approval | undefined> {
  return (await selectApprovals(db, and(askedBy(who), eq(approvals.id, id))))[0];
}

/** Those of `ids` that the bridge would carry out. */
export function findBridgesApprovals(db: Database, bridge: string, ids: string[]): Promise<Approval[]> {
  return selectApprovals(db, and(eq(approvals.bridge, bridge), inArray(approvals.id, ids)));
}

/** Null once the request is over. */
export async function fetchHeld(db: Database, id: string): Promise<Uint8Array | null> {
  return (
    (await db.select({ held: approvals.held }).from(approvals).where(eq(approvals.id, id)))[0]?.held ?? null
  );
}

const isWithdrawable = and(isNotNull(approvals.dueAt), ne(approvals.state, "executing"));

export const countWithdrawable = (db: Database, accountId: string, bridge: string) =>
  db.$count(approvals, and(askedBy({ accountId }), eq(approvals.bridge, bridge), isWithdrawable));

/** Those that wait for the owner or for their bridge, which has been revoked. */
export function findOrphans(db: Database, limit: number, who?: Requester): Promise<Approval[]> {
  const isGone = notInArray(approvals.bridge, db.select({ handle: bridges.handle }).from(bridges));
  return selectApprovals(
    db,
    and(who && askedBy(who), isWithdrawable, isNotNull(approvals.bridge), isGone),
  ).limit(limit);
}

/** Agent mail whose relay died between the approval and the delivery. One with no outline was approved for its agent to send. */
export function findApprovedMail(db: Database, inTime: Span, limit: number): Promise<Approval[]> {
  const { state, bridge, dueAt, outline } = approvals;
  const isLeftOver = and(eq(state, "approved"), isNull(bridge), isNotNull(outline));
  return selectApprovals(db, and(within(dueAt, inTime), isLeftOver)).limit(limit);
}

/** Whether the account has another pending request that was made `lately`. */
export async function hasOtherFresh(
  db: Database,
  { id, accountId }: Approval,
  lately: Span,
): Promise<boolean> {
  const isFresh = and(eq(approvals.state, "pending"), within(approvals.createdAt, lately));
  return (await db.$count(approvals, and(askedBy({ accountId }), ne(approvals.id, id), isFresh))) > 0;
}

/** Oldest first: those numbered after `after`, or without it the unheard ones that were `made` lately. */
export function listDecisions(
  db: Database,
  handle: string,
  { after, made, upTo, limit }: { after?: number; made: Span; upTo?: number; limit: number },
) {
  const { id, state, seq, unheard, decidedAt } = approvals;
  const wanted = after === undefined ? and(sql`${unheard}`, within(decidedAt, made)) : gt(seq, after);
  return db
    .select({ id, state, seq: sql`${seq}`.mapWith(Number) })
    .from(approvals)
    .where(and(askedBy({ handle }), wanted, upTo === undefined ? undefined : lte(seq, upTo)))
    .orderBy(seq)
    .limit(limit);
}

export function countPending(db: Database, accountId: string, inTime: Span): Promise<number> {
  return db.$count(approvals, isPending({ accountId }, inTime));
}

export function countFailed(db: Database, accountId: string, lately: Span): Promise<number> {
  const { state, decidedAt, renewedAt, verdict } = approvals;
  // One that expired has a verdict only if it had been approved.
  const wasLeftLying = and(eq(state, "expired"), isNotNull(verdict));
  const hasFailed = and(or(inArray(state, ["failed", "unknown"]), wasLeftLying), isNull(renewedAt));
  return db.$count(approvals, and(askedBy({ accountId }), hasFailed, within(decidedAt, lately)));
}

export async function listApprovals(
  db: Database,
  who: Requester,
  inTime: Span,
  most: { pending: number; recent: number },
) {
  const isOver = or(ne(approvals.state, "pending"), isOverdue(inTime));
  return {
    pending: await selectApprovals(db, isPending(who, inTime))
      .orderBy(approvals.createdAt)
      .limit(most.pending),
    recent: await selectApprovals(db, and(askedBy(who), isOver))
      .orderBy(desc(sql`coalesce(${approvals.decidedAt}, ${approvals.createdAt})`), desc(approvals.createdAt))
      .limit(most.recent),
  };
}

/** Of one requester, or of all. */
export function findOverdue(db: Database, inTime: Span, limit: number, who?: Requester): Promise<Approval[]> {
  return selectApprovals(db, and(who && askedBy(who), isNotNull(approvals.dueAt), isOverdue(inTime))).limit(
    limit,
  );
}

const anyOverdue = perDatabase((db) =>
  db
    .select({ id: approvals.id })
    .from(approvals)
    .where(and(eq(approvals.handle, sql.placeholder("handle")), lte(approvals.dueAt, sql.placeholder("now"))))
    .limit(1)
    .prepare("any_overdue"),
);

/** Whether one of an agent's approval requests has run out. Every wait of such an agent asks, so it is narrow. */
export async function hasOverdue(db: Database, handle: string, now: number): Promise<boolean> {
  return (await anyOverdue(db).execute({ handle, now: toTimestamp(now) })).length > 0;
}

export async function isMessageStored(db: Database, id: string): Promise<boolean> {
  return (await db.$count(messages, eq(messages.id, id))) > 0;
}
