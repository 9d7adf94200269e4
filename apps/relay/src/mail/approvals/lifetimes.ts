// How long a request may stay in each state.
import type { Approval } from "@agentmail/db";
import {
  type ApprovalState,
  DAY,
  HOUR,
  isRenewable,
  isUnexpired,
  LIMITS,
  MINUTE,
  unexpired,
} from "@agentmail/protocol";
import type { Relay } from "../../platform/relay.ts";

const APPROVED_MS = LIMITS.approvedHours * HOUR;
/** Far longer than a delivery may take. */
const EXECUTING_MS = { relay: 2 * MINUTE, bridge: 10 * MINUTE };

export const lifetimeOf = ({ bridge }: Approval, state: ApprovalState) =>
  state === "executing" ? EXECUTING_MS[bridge ? "bridge" : "relay"] : APPROVED_MS;

const longestLife = ({ settings }: Relay) => Math.max(settings.approvalTtlMs, APPROVED_MS);

/** The times at which an open request may be due. */
export const inTime = (relay: Relay) => unexpired(relay.clock(), longestLife(relay));

export const isOverdue = (relay: Relay, { dueAt }: Approval) =>
  dueAt !== null && !isUnexpired(dueAt, relay.clock(), longestLife(relay));

/** For a request that is about to expire or fail. It counts from when it was due, however late that is noticed. */
export const renewalDeadline = ({ tool, dueAt }: Approval, now: number) =>
  isRenewable(tool) ? Math.min(dueAt ?? now, now) + LIMITS.renewalDays * DAY : null;
