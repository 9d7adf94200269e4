// How long a request may stay in each state.
import type { Approval } from "@agentmail/db";
import {
  type ApprovalState,
  DAY,
  HOUR,
  isOwnRequest,
  isUnexpired,
  LIMITS,
  MINUTE,
  unexpired,
} from "@agentmail/protocol";

const USUAL_MS = LIMITS.approvalMinutes * MINUTE;
const DRAFT_MS = LIMITS.draftHours * HOUR;
/** Far longer than a delivery may take. */
const EXECUTING_MS = { relay: 2 * MINUTE, bridge: 10 * MINUTE };

export const isDraft = ({ tool }: Pick<Approval, "tool">) => tool === "rule_reply";

export function lifetimeOf(
  request: Pick<Approval, "tool"> & { bridge?: string | null },
  state: ApprovalState,
) {
  if (state === "executing") return EXECUTING_MS[request.bridge ? "bridge" : "relay"];
  // The machine of a bridge may be asleep when its owner approves.
  const isLong = state === "approved" ? isOwnRequest(request.tool) : isDraft(request);
  return isLong ? DRAFT_MS : USUAL_MS;
}

/** The times at which an open request may be due. */
export const inTime = (now: number) => unexpired(now, DRAFT_MS);

export const isOverdue = ({ dueAt }: Approval, now: number) =>
  dueAt !== null && !isUnexpired(dueAt, now, DRAFT_MS);

/** For a request that is about to expire. It counts from when it was due, however late that is noticed. */
export const renewalDeadline = (approval: Approval, now: number) =>
  isDraft(approval) && approval.dueAt !== null
    ? Math.min(approval.dueAt, now) + LIMITS.draftRenewalDays * DAY
    : null;
