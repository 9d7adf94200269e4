import {
  and,
  desc,
  eq,
  getTableColumns,
  gt,
  inArray,
  isNotNull,
  lte,
  ne,
  or,
  type SQL,
  sql,
} from "drizzle-orm";
import { type Database, perDatabase } from "../database.ts";
import { toTimestamp } from "../schema/columns.ts";
import { approvals, messages } from "../schema/index.ts";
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

/** Of a renewed draft, the id of the next request for the same action. */
export async function findRenewal(db: Database, { handle, tool, digest, createdAt, renewedAt }: Approval) {
  if (renewedAt === null) return undefined;
  const same = and(askedBy({ handle }), eq(approvals.tool, tool), eq(approvals.digest, digest));
  const since = gt(approvals.createdAt, createdAt);
  return (await selectApprovals(db, and(same, since)).orderBy(approvals.createdAt).limit(1))[0]?.id;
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

export async function listApprovals(db: Database, who: Requester, inTime: Span, limit: number) {
  const isOver = or(ne(approvals.state, "pending"), isOverdue(inTime));
  return {
    pending: await selectApprovals(db, isPending(who, inTime)).orderBy(approvals.createdAt).limit(limit),
    recent: await selectApprovals(db, and(askedBy(who), isOver))
      .orderBy(desc(approvals.createdAt))
      .limit(limit),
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

/** Whether one of an agent's approval requests has run out. Every wait of a gated agent asks, so it is narrow. */
export async function hasOverdue(db: Database, handle: string, now: number): Promise<boolean> {
  return (await anyOverdue(db).execute({ handle, now: toTimestamp(now) })).length > 0;
}

export async function isMessageStored(db: Database, id: string): Promise<boolean> {
  return (await db.$count(messages, eq(messages.id, id))) > 0;
}
