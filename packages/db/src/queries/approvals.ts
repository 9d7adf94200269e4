import {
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
  ne,
  or,
  type SQL,
  sql,
} from "drizzle-orm";
import { type Database, onlyRow, perDatabase } from "../database.ts";
import { toTimestamp } from "../schema/columns.ts";
import { agents, approvals, mailboxes, messages } from "../schema/index.ts";
import { type Author, appendAudit } from "./audit.ts";
import { lockMailbox } from "./change-copies.ts";
import { type Span, within } from "./span.ts";

const { held: _held, ...withoutMessage } = getTableColumns(approvals);

export type Approval = Omit<typeof approvals.$inferSelect, "held">;

/** An agent's requests, or an account's. */
export type Requester = { handle: string } | { accountId: string };

const of = (who: Requester) =>
  "handle" in who ? eq(approvals.handle, who.handle) : eq(approvals.accountId, who.accountId);
const select = (db: Database, condition: SQL | undefined) =>
  db.select(withoutMessage).from(approvals).where(condition);
const isPending = (who: Requester, inTime: Span) =>
  and(of(who), eq(approvals.state, "pending"), within(approvals.dueAt, inTime));
const isOverdue = ({ after, upTo }: Span) => or(lte(approvals.dueAt, after), gt(approvals.dueAt, upTo));

type Asker = Pick<Approval, "handle" | "accountId"> & { bridge?: string | null };

const isBridgesOwn = ({ handle, bridge }: Asker) => handle === bridge;

/** A bridge has no mailbox, so the row of its keys is locked instead. Returns the mailbox's last number, if any. */
async function lockAsker(tx: Database, asker: Asker): Promise<number | undefined> {
  if (!isBridgesOwn(asker)) return lockMailbox(tx, asker.handle);
  await tx.execute(sql`set local lock_timeout = '3s'`);
  const { handle } = agents;
  await tx.select({ handle }).from(agents).where(eq(handle, asker.handle)).for("no key update");
  return undefined;
}

/** A bridge's row in `agents` names no account. */
const auditedAs = (asker: Asker) =>
  isBridgesOwn(asker) ? { accountId: asker.accountId } : { handle: asker.handle };

type NewApproval = Pick<
  Approval,
  "handle" | "accountId" | "tool" | "digest" | "header" | "reviewerKey" | "dueAt"
> & {
  held: Uint8Array;
  bridge?: string;
};

interface ApprovalLimits {
  inTime: Span;
  counted: Span;
  most: number;
  /** For what the agent's open requests hold together. The first always fits. */
  mostBytes: number;
  peers: string[];
}

/** Or gives the open request for the same action, or else the time of the oldest of too many that were made in `counted`. */
export function openApproval(
  db: Database,
  author: Author,
  request: NewApproval,
  { inTime, counted, most, mostBytes, peers }: ApprovalLimits,
): Promise<{ approval: Approval; isNew: boolean } | { cappedSince: number } | "full"> {
  const { handle, tool, digest } = request;
  return db.transaction(async (tx) => {
    await lockAsker(tx, request);
    const { createdAt, dueAt } = approvals;
    const alike = and(of({ handle }), eq(approvals.tool, tool));
    const [same] = await select(tx, and(alike, eq(approvals.digest, digest), within(dueAt, inTime)));
    if (same) return { approval: same, isNew: false };
    const [oldest] = await tx
      .select({ createdAt })
      .from(approvals)
      .where(and(alike, within(createdAt, counted)))
      .orderBy(desc(createdAt))
      .offset(most - 1)
      .limit(1);
    if (oldest) return { cappedSince: oldest.createdAt };
    const { bytes } = onlyRow(
      await tx
        .select({ bytes: sql`coalesce(sum(length(${approvals.held})), 0)`.mapWith(Number) })
        .from(approvals)
        .where(and(of({ handle }), within(dueAt, inTime))),
    );
    if (bytes > 0 && bytes + request.held.length > mostBytes) return "full";
    const row = { ...request, state: "pending" as const, createdAt: author.now };
    const approval = onlyRow(await tx.insert(approvals).values(row).returning(withoutMessage));
    await appendAudit(tx, author, {
      action: "approval.pending",
      ...auditedAs(request),
      target: approval.id,
      peers,
    });
    return { approval, isNew: true };
  });
}

export async function findApproval(db: Database, who: Requester, id: string): Promise<Approval | undefined> {
  return (await select(db, and(of(who), eq(approvals.id, id))))[0];
}

/** Those of `ids` that the bridge would carry out. */
export function findBridgesApprovals(db: Database, bridge: string, ids: string[]): Promise<Approval[]> {
  return select(db, and(eq(approvals.bridge, bridge), inArray(approvals.id, ids)));
}

/** Null once the request is over. */
export async function fetchHeld(db: Database, id: string): Promise<Uint8Array | null> {
  return (
    (await db.select({ held: approvals.held }).from(approvals).where(eq(approvals.id, id)))[0]?.held ?? null
  );
}

export interface ApprovalStep extends Partial<Pick<Approval, "verdict" | "renewableUntil">> {
  state: Approval["state"];
  /** Null ends the request, and erases what it held. */
  dueAt: number | null;
  /** Whether the agent is to hear of it. */
  isDecision: boolean;
}

/** Takes the step only from the state that `approval` was read in. Undefined when another came first. */
export function stepApproval(
  db: Database,
  author: Author,
  approval: Approval,
  { isDecision, ...step }: ApprovalStep,
): Promise<Approval | undefined> {
  const { id, handle, state: from } = approval;
  return db.transaction(async (tx) => {
    const lastSeq = await lockAsker(tx, approval);
    const seq = isDecision && lastSeq !== undefined ? lastSeq + 1 : undefined;
    const decision = isDecision ? { seq, decidedBy: author.actor, decidedAt: author.now } : {};
    const [stepped] = await tx
      .update(approvals)
      .set({
        ...step,
        ...decision,
        unheard: seq !== undefined,
        reviewerKey: null,
        held: step.dueAt === null ? null : undefined,
      })
      .where(and(eq(approvals.id, id), eq(approvals.state, from)))
      .returning(withoutMessage);
    if (!stepped) return undefined;
    // Waiters watch this number.
    if (seq !== undefined)
      await tx.update(mailboxes).set({ lastSeq: seq }).where(eq(mailboxes.handle, handle));
    await appendAudit(tx, author, { action: `approval.${step.state}`, ...auditedAs(approval), target: id });
    return stepped;
  });
}

/** Only the first time counts. */
export function markRenewed(db: Database, author: Author, approval: Approval): Promise<void> {
  const { id, renewedAt } = approvals;
  return db.transaction(async (tx) => {
    await lockAsker(tx, approval);
    const renewed = await tx
      .update(approvals)
      .set({ renewedAt: author.now })
      .where(and(eq(id, approval.id), isNull(renewedAt)))
      .returning({ id });
    if (renewed.length === 0) return;
    await appendAudit(tx, author, {
      action: "approval.renewed",
      ...auditedAs(approval),
      target: approval.id,
    });
  });
}

/** Of a renewed draft, the id of the next request for the same action. */
export async function findRenewal(db: Database, { handle, tool, digest, createdAt, renewedAt }: Approval) {
  if (renewedAt === null) return undefined;
  const same = and(of({ handle }), eq(approvals.tool, tool), eq(approvals.digest, digest));
  const since = gt(approvals.createdAt, createdAt);
  return (await select(db, and(same, since)).orderBy(approvals.createdAt).limit(1))[0]?.id;
}

export async function markHeard(db: Database, { id, state }: Approval): Promise<void> {
  await db
    .update(approvals)
    .set({ unheard: false })
    .where(and(eq(approvals.id, id), eq(approvals.state, state)));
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
    .where(and(of({ handle }), wanted, upTo === undefined ? undefined : lte(seq, upTo)))
    .orderBy(seq)
    .limit(limit);
}

export function countPending(db: Database, accountId: string, inTime: Span): Promise<number> {
  return db.$count(approvals, isPending({ accountId }, inTime));
}

export async function listApprovals(db: Database, who: Requester, inTime: Span, limit: number) {
  const isOver = or(ne(approvals.state, "pending"), isOverdue(inTime));
  return {
    pending: await select(db, isPending(who, inTime)).orderBy(approvals.createdAt).limit(limit),
    recent: await select(db, and(of(who), isOver))
      .orderBy(desc(approvals.createdAt))
      .limit(limit),
  };
}

/** Of one requester, or of all. */
export function findOverdue(db: Database, inTime: Span, limit: number, who?: Requester): Promise<Approval[]> {
  return select(db, and(who && of(who), isNotNull(approvals.dueAt), isOverdue(inTime))).limit(limit);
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

/** Returns how many it removed. */
export async function forgetApprovals(
  db: Database,
  { madeBefore, renewableBefore }: { madeBefore: number; renewableBefore: number },
  limit: number,
): Promise<number> {
  const { id, createdAt, renewableUntil } = approvals;
  const isPast = and(
    lt(createdAt, madeBefore),
    or(isNull(renewableUntil), lt(renewableUntil, renewableBefore)),
  );
  const batch = db.select({ id }).from(approvals).where(isPast).limit(limit);
  return (await db.delete(approvals).where(inArray(id, batch)).returning({ id })).length;
}
