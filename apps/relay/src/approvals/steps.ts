// Every change of a request's state goes through here.
import { canBecome, isOpen, whenOverdue } from "@agentmail/approvals";
import { decodeHeader } from "@agentmail/crypto";
import {
  type Approval,
  type Author,
  type Database,
  findApproval,
  findOverdue,
  isMessageStored,
  type Requester,
  recordApproved,
  stepApproval,
} from "@agentmail/db";
import { unlessWriteRefused } from "@agentmail/mailbox";
import { type ApprovalState, type Assertion, type ErrorBody, noSuchRequest } from "@agentmail/protocol";
import { sealedJson } from "../custody/sealed-json.ts";
import { author, type Relay } from "../relay.ts";
import { inTime, isOverdue, lifetimeOf, renewalDeadline } from "./lifetimes.ts";

const OVERDUE_BATCH = 100;

interface Verdict {
  /** With what its challenge was made of, and can no longer be read from the request. */
  consent?: { assertion: Assertion; shown: string; expiresAt: number; text?: string };
  /** In its place, where the bridge itself passed the approval on. */
  isBridgesWord?: true;
  note?: string;
  failure?: ErrorBody;
  refusedRecipients?: number;
}

const verdicts = sealedJson<Verdict>("verdict");

export const verdictOf = (relay: Relay, { id, verdict }: Approval) => verdicts.open(relay, id, verdict) ?? {};

/** A bridge passes on only what the owner told it. */
export const isOwnersDecision = ({ decidedBy }: Approval) => /^(account|bridge):/.test(decidedBy ?? "");

/** The relay keeps nothing in the clear of whom a bridge would write to. */
export const recipientsOf = ({ header, bridge }: Pick<Approval, "header"> & { bridge?: string | null }) =>
  bridge ? [] : decodeHeader(header).recipients.map(({ handle }) => handle);

/** Undefined when the request has moved on since it was read. `alongside` runs in the same transaction. */
export async function step(
  relay: Relay,
  by: Author,
  approval: Approval,
  state: ApprovalState,
  verdict?: Verdict,
  alongside?: (tx: Database) => Promise<void>,
): Promise<Approval | undefined> {
  if (!canBecome(approval.state, state)) return undefined;
  const isDecision = state === "approved" || state === "rejected" || state === "expired";
  const change = {
    state,
    isDecision,
    dueAt: isOpen(state) ? by.now + lifetimeOf(approval, state) : null,
    renewableUntil: state === "expired" ? renewalDeadline(approval, by.now) : null,
    verdict: verdict ? verdicts.seal(relay, approval.id, verdict) : null,
  };
  const stepped = await relay.mailboxQueue.run([approval.handle], () =>
    relay.db.transaction(async (tx) => {
      const next = await stepApproval(tx, by, approval, change);
      if (next && state === "executed" && !next.bridge)
        await recordApproved(tx, next.handle, recipientsOf(next), by.now);
      if (next) await alongside?.(tx);
      return next;
    }),
  );
  if (stepped?.unheard) relay.wakeups.announce([approval.handle]);
  return stepped;
}

/** Ends a request whose time is up. */
export async function settle(relay: Relay, approval: Approval): Promise<void> {
  // Its relay died on the way. A message that is not there may also have been read and erased since.
  const wasSent =
    approval.state === "executing" && (await isMessageStored(relay.db, decodeHeader(approval.header).id));
  await step(relay, author(relay, "relay"), approval, wasSent ? "executed" : whenOverdue(approval.state));
}

/** Ends a batch of the requests whose time is up. Returns how many there were, or 0 while the database takes no writes. */
export async function settleOverdue(relay: Relay, who?: Requester): Promise<number> {
  const overdue = await findOverdue(relay.db, inTime(relay.clock()), OVERDUE_BATCH, who);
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
  if (!isOverdue(approval, relay.clock())) return approval;
  await settle(relay, approval);
  return currentApproval(relay, who, id);
}
