// Every change of a request's state goes through here.

import { canBecome, isOpen, whenOverdue } from "@agentmail/approvals";
import { decodeHeader } from "@agentmail/crypto";
import {
  type Approval,
  type Author,
  type Database,
  endRenewal,
  findApproval,
  findOverdue,
  insertHint,
  isMessageStored,
  type Requester,
  recordApproved,
  stepApproval,
} from "@agentmail/db";
import { unlessWriteRefused } from "@agentmail/mailbox";
import {
  type ApprovalState,
  type Assertion,
  type ErrorBody,
  isHumanHandle,
  noSuchRequest,
  readHeader,
} from "@agentmail/protocol";
import { sealedJson } from "../../identity/custody/sealed-json.ts";
import { notifyOwner } from "../../identity/push/notify.ts";
import { author, type Relay } from "../../platform/relay.ts";
import { inTime, isOverdue, lifetimeOf, renewalDeadline } from "./lifetimes.ts";

const OVERDUE_BATCH = 100;
const NOT_OUT: ApprovalState[] = ["expired", "failed", "unknown"];

export type Alongside = (tx: Database) => Promise<void>;

export interface Verdict {
  /** With what its challenge was made of, and can no longer be read from the request. */
  consent?: { assertion: Assertion; shown: string; expiresAt: number; text?: string; batch?: string[] };
  /** In its place, where the bridge itself passed the approval on. */
  isBridgesWord?: true;
  note?: string;
  /** Nobody rejected it, and `note` says why it is no longer asked. */
  isWithdrawn?: true;
  /** A bridge's, for a failure, a delay or refused recipients. */
  reason?: string;
  failure?: ErrorBody & { forPerson?: string };
  refusedRecipients?: number;
  /** The owner's text, of mail that has not gone out and may be renewed. */
  edit?: string;
}

const verdicts = sealedJson<Verdict>("verdict");

export const verdictOf = (relay: Relay, { id, verdict }: Approval) => verdicts.open(relay, id, verdict) ?? {};

/** A bridge passes on only what the owner told it. */
export const isOwnersDecision = ({ decidedBy }: Approval) => /^(account|bridge):/.test(decidedBy ?? "");

/** The relay keeps nothing in the clear of whom a bridge would write to. */
export const recipientsOf = (
  { id }: Relay,
  { header, bridge }: Pick<Approval, "header"> & { bridge?: string | null },
) => (bridge ? [] : readHeader(header, id).recipients.map(({ handle }) => handle));

/** Whoever would approve needs no approval to be written to. */
export const gatedAmong = (recipients: string[]) => recipients.filter((handle) => !isHumanHandle(handle));

/** Has a request's bridge look at it now. It also looks by itself, so a hint may be lost. */
export async function hintBridge(relay: Relay, by: Author, { bridge }: Approval): Promise<void> {
  if (!bridge || by.actor.startsWith("bridge:")) return;
  await insertHint(relay.db, bridge, by.now).catch((error) => relay.log.fault("hint.failed", error));
  relay.wakeups.announce([bridge]);
}

/** Undefined when the request has moved on since it was read. `alongside` runs in the same transaction. */
export async function step(
  relay: Relay,
  by: Author,
  approval: Approval,
  state: ApprovalState,
  given?: Verdict,
  alongside?: Alongside,
): Promise<Approval | undefined> {
  if (!canBecome(approval.state, state)) return undefined;
  const isDelay = approval.state === "executing" && state === "approved";
  const earlier = verdictOf(relay, approval);
  const edit = earlier.consent?.text ?? earlier.edit;
  const verdict = edit !== undefined && NOT_OUT.includes(state) ? { ...given, edit } : given;
  const change = {
    state,
    isDecision: !isDelay && ["approved", "rejected", "expired"].includes(state),
    dueAt: isOpen(state) ? by.now + lifetimeOf(approval, state) : null,
    renewableUntil: state === "expired" || state === "failed" ? renewalDeadline(approval, by.now) : null,
    verdict: verdict ? verdicts.seal(relay, approval.id, verdict) : null,
  };
  const stepped = await relay.mailboxQueue.run([approval.handle], () =>
    relay.db.transaction(async (tx) => {
      const next = await stepApproval(tx, by, approval, change);
      if (next && state === "executed" && !next.bridge)
        await recordApproved(tx, next.handle, recipientsOf(relay, next), by.now);
      if (next) await alongside?.(tx);
      return next;
    }),
  );
  if (stepped?.unheard) relay.wakeups.announce([approval.handle]);
  if (stepped?.isHooked) relay.onWebhookQueued();
  if (stepped) await hintBridge(relay, by, approval);
  return stepped;
}

/** Ends a request whose time is up. */
export async function settle(relay: Relay, approval: Approval): Promise<void> {
  // Its relay died on the way. A message that is not there may also have been read and erased since.
  const wasSent =
    approval.state === "executing" && (await isMessageStored(relay.db, decodeHeader(approval.header).id));
  const isLeftLying = approval.state === "approved" && approval.bridge !== null;
  const verdict = isLeftLying
    ? { reason: "You approved it, but its bridge did not take it up in time." }
    : undefined;
  const ended = await step(
    relay,
    author(relay, "relay"),
    approval,
    wasSent ? "executed" : whenOverdue(approval.state),
    verdict,
  );
  if (ended && isLeftLying) await notifyOwner(relay, approval.accountId, "approval");
}

export const declineRenewal = (relay: Relay, { id }: Approval, reason = "") =>
  endRenewal(relay.db, id, verdicts.seal(relay, id, { reason: `The bridge cannot ask again. ${reason}` }));

/** Ends a batch of the requests whose time is up. Returns how many there were, or 0 while the database takes no writes. */
export async function settleOverdue(relay: Relay, who?: Requester): Promise<number> {
  const overdue = await findOverdue(relay.db, inTime(relay), OVERDUE_BATCH, who);
  async function settleAll(): Promise<number> {
    for (const approval of overdue) await settle(relay, approval);
    return overdue.length;
  }
  return settleAll().catch(unlessWriteRefused(relay.log, "request_expiry", 0));
}

/** As of now. Someone else's reads exactly as one that does not exist. */
export async function currentApproval(relay: Relay, who: Requester, id: string): Promise<Approval> {
  const approval = await findApproval(relay.db, who, id);
  if (!approval) throw noSuchRequest();
  if (!isOverdue(relay, approval)) return approval;
  await settle(relay, approval);
  return currentApproval(relay, who, id);
}
