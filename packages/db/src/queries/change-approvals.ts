// Opens an approval request, takes it from state to state, and forgets it.

import { and, eq, inArray, isNotNull, isNull, lt, or, sql } from "drizzle-orm";
import { type Database, onlyRow } from "../database.ts";
import { agents, approvals, heldFiles, mailboxes } from "../schema/index.ts";
import { type Author, appendAudit, auditIfChanged } from "./audit.ts";
import { lockMailbox } from "./change-copies.ts";
import { deleteSome } from "./delete-some.ts";
import { mayAttach, measureHeldFiles, type SignedFile } from "./files.ts";
import { type Approval, askedBy, selectApprovals, withoutMessage } from "./read-approvals.ts";
import { type Span, within } from "./span.ts";
import { queueRequestDelivery } from "./webhooks.ts";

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
  "handle" | "accountId" | "tool" | "digest" | "header" | "reviewerKey" | "dueAt" | "outline"
> & {
  id: string;
  held: Uint8Array;
  bridge?: string;
};

interface ApprovalLimits {
  inTime: Span;
  /** Requests that were made then, and that the agent's own key has rejected, count as open. */
  counted: Span;
  most: number;
  /** For what the agent's open requests hold together. The first always fits. */
  mostBytes: number;
  peers: string[];
  files: readonly SignedFile[];
  uploadedSince: number;
}

/** Or gives the open request for the same action, or else says why there is no room for it. */
export function openApproval(
  db: Database,
  author: Author,
  request: NewApproval,
  { inTime, counted, most, mostBytes, peers, files, uploadedSince }: ApprovalLimits,
): Promise<{ approval: Approval; isNew: boolean } | "capped" | "full" | "no_file"> {
  const { handle, tool, digest } = request;
  return db.transaction(async (tx) => {
    await lockAsker(tx, request);
    const { createdAt, dueAt, decidedBy, bridge } = approvals;
    const isOpen = within(dueAt, inTime);
    const alike = and(
      eq(approvals.tool, tool),
      eq(approvals.digest, digest),
      request.bridge ? eq(bridge, request.bridge) : undefined,
    );
    const [same] = await selectApprovals(tx, and(askedBy({ handle }), alike, isOpen));
    if (same) return { approval: same, isNew: false };
    // Or an agent could ask, and take it back, without end.
    const isTakenBack = and(within(createdAt, counted), sql`${decidedBy} ~ '^(key|app):'`);
    if ((await tx.$count(approvals, and(askedBy({ handle }), or(isOpen, isTakenBack)))) >= most)
      return "capped";
    const { bytes } = onlyRow(
      await tx
        .select({ bytes: sql`coalesce(sum(length(${approvals.held})), 0)`.mapWith(Number) })
        .from(approvals)
        .where(and(askedBy({ handle }), within(dueAt, inTime))),
    );
    const wanted = files.reduce((sum, { size }) => sum + size, request.held.length);
    if (bytes > 0 && bytes + (await measureHeldFiles(tx, handle)) + wanted > mostBytes) return "full";
    if (!(await mayAttach(tx, handle, files, uploadedSince))) return "no_file";
    const row = { ...request, state: "pending" as const, createdAt: author.now };
    const approval = onlyRow(await tx.insert(approvals).values(row).returning(withoutMessage));
    for (const { id } of files) await tx.insert(heldFiles).values({ approvalId: approval.id, fileId: id });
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
  /** Null ends the request, erases what it held, and tells the agent. */
  dueAt: number | null;
  isDecision: boolean;
}

/** Takes the step only from the state that `approval` was read in. Undefined when another came first. */
export function stepApproval(
  db: Database,
  author: Author,
  approval: Approval,
  { isDecision, ...step }: ApprovalStep,
): Promise<(Approval & { isHooked: boolean }) | undefined> {
  const { id, handle, state: from } = approval;
  const isOver = step.dueAt === null;
  return db.transaction(async (tx) => {
    const lastSeq = await lockAsker(tx, approval);
    const seq = isOver && lastSeq !== undefined ? lastSeq + 1 : undefined;
    const [stepped] = await tx
      .update(approvals)
      .set({
        ...step,
        seq,
        decidedBy: isDecision ? author.actor : undefined,
        decidedAt: isDecision || isOver ? author.now : undefined,
        unheard: seq !== undefined,
        reviewerKey: null,
        held: isOver ? null : undefined,
      })
      .where(and(eq(approvals.id, id), eq(approvals.state, from)))
      .returning(withoutMessage);
    if (!stepped) return undefined;
    await appendAudit(tx, author, { action: `approval.${step.state}`, ...auditedAs(approval), target: id });
    if (seq === undefined) return { ...stepped, isHooked: false };
    // Waiters watch this number.
    await tx.update(mailboxes).set({ lastSeq: seq }).where(eq(mailboxes.handle, handle));
    return { ...stepped, isHooked: await queueRequestDelivery(tx, stepped, author.now) };
  });
}

/** Only the first time counts. */
export function markRenewed(db: Database, author: Author, approval: Approval) {
  const event = { action: "approval.renewed", ...auditedAs(approval), target: approval.id };
  const unrenewed = and(eq(approvals.id, approval.id), isNull(approvals.renewedAt));
  return auditIfChanged(db, author, event, async (tx) => {
    await lockAsker(tx, approval);
    return tx
      .update(approvals)
      .set({ renewedAt: author.now })
      .where(unrenewed)
      .returning({ id: approvals.id });
  });
}

export async function markHeard(db: Database, { id, state }: Approval): Promise<void> {
  await db
    .update(approvals)
    .set({ unheard: false })
    .where(and(eq(approvals.id, id), eq(approvals.state, state)));
}

/** Of those with these numbers, the ones that went well, and the others unless they ended `lately`. */
export async function hearDecisions(db: Database, handle: string, seqs: number[], lately: Span) {
  const { seq, state, decidedAt, unheard } = approvals;
  const isDealtWith = or(eq(state, "executed"), sql`not (${within(decidedAt, lately)})`);
  await db
    .update(approvals)
    .set({ unheard: false })
    .where(and(askedBy({ handle }), sql`${unheard}`, inArray(seq, seqs), isDealtWith));
}

export async function linkRenewal(db: Database, bridge: string, id: string, renewedAs: string) {
  await db
    .update(approvals)
    .set({ renewedAs })
    .where(and(eq(approvals.id, id), eq(approvals.bridge, bridge)));
}

/** So that the owner is not offered mail again that has gone out in a later request. */
export async function supersede(db: Database, { id, handle, digest }: Approval, now: number): Promise<void> {
  const isSame = and(askedBy({ handle }), eq(approvals.digest, digest));
  const isRenewable = and(isNotNull(approvals.renewableUntil), isNull(approvals.renewedAt));
  await db.update(approvals).set({ renewedAt: now, renewedAs: id }).where(and(isSame, isRenewable));
}

export async function endRenewal(db: Database, id: string, verdict: Uint8Array): Promise<void> {
  const isAsked = and(eq(approvals.id, id), isNotNull(approvals.renewedAt), isNull(approvals.renewedAs));
  await db.update(approvals).set({ verdict, renewedAt: null, renewableUntil: null }).where(isAsked);
}

export async function setTakesNote(db: Database, id: string, takesNote: boolean): Promise<void> {
  await db.update(approvals).set({ takesNote }).where(eq(approvals.id, id));
}

export function forgetApprovals(
  db: Database,
  { endedBefore, renewableBefore }: { endedBefore: number; renewableBefore: number },
  limit: number,
) {
  const { createdAt, decidedAt, dueAt, renewableUntil } = approvals;
  const isPastRenewal = or(isNull(renewableUntil), lt(renewableUntil, renewableBefore));
  const isOld = and(lt(createdAt, endedBefore), or(isNull(decidedAt), lt(decidedAt, endedBefore)));
  return deleteSome(db, approvals, and(isOld, isNull(dueAt), isPastRenewal), limit);
}
