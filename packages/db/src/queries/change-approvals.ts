// Opens an approval request, takes it from state to state, and forgets it.
import { and, desc, eq, inArray, isNull, lt, or, sql } from "drizzle-orm";
import { type Database, onlyRow } from "../database.ts";
import { agents, approvals, mailboxes } from "../schema/index.ts";
import { type Author, appendAudit } from "./audit.ts";
import { lockMailbox } from "./change-copies.ts";
import { type Approval, askedBy, selectApprovals, withoutMessage } from "./read-approvals.ts";
import { type Span, within } from "./span.ts";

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
    const alike = and(askedBy({ handle }), eq(approvals.tool, tool));
    const [same] = await selectApprovals(tx, and(alike, eq(approvals.digest, digest), within(dueAt, inTime)));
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
        .where(and(askedBy({ handle }), within(dueAt, inTime))),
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

export async function markHeard(db: Database, { id, state }: Approval): Promise<void> {
  await db
    .update(approvals)
    .set({ unheard: false })
    .where(and(eq(approvals.id, id), eq(approvals.state, state)));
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
