import {
  type Approval,
  findOwnedAgent,
  findRenewal,
  findUncleared,
  listApprovals,
  type Requester,
} from "@agentmail/db";
import {
  type ApprovalDetail,
  type ApprovalList,
  type ApprovalSummary,
  formatAddress,
  formatTime,
  LIMITS,
} from "@agentmail/protocol";
import type { Relay } from "../relay.ts";
import { approvingPasskeys } from "./consent.ts";
import { loadHeld, openHeld, openHeldAction } from "./held-mail.ts";
import { inTime } from "./lifetimes.ts";
import { renewalOf } from "./renew.ts";
import { recipientsOf, settleOverdue, verdictOf } from "./steps.ts";

export const approvalUrl = ({ settings }: Relay, { id }: Approval) => `${settings.publicUrl}/approvals/${id}`;

export function presentSummary(relay: Relay, approval: Approval): ApprovalSummary {
  const { id, handle, tool, bridge, state, createdAt, dueAt } = approval;
  return {
    request_id: id,
    agent: formatAddress(handle, relay.domains),
    tool,
    bridge,
    recipients: recipientsOf(approval).map((recipient) => formatAddress(recipient, relay.domains)),
    status: state,
    refused_recipients: state === "executed" ? verdictOf(relay, approval).refusedRecipients : undefined,
    created_at: formatTime(createdAt),
    expires_at: formatTime(state === "executing" ? null : dueAt),
    approval_url: approvalUrl(relay, approval),
  };
}

export async function presentList(relay: Relay, who: Requester): Promise<ApprovalList> {
  await settleOverdue(relay, who);
  const { pending, recent } = await listApprovals(relay.db, who, inTime(relay.clock()), LIMITS.pageSize);
  const present = (approval: Approval) => presentSummary(relay, approval);
  return { pending: pending.map(present), recent: recent.map(present) };
}

export async function presentDetail(relay: Relay, approval: Approval): Promise<ApprovalDetail> {
  const { db } = relay;
  const { accountId, handle, reviewerKey } = approval;
  const { note = null, failure } = verdictOf(relay, approval);
  const [held, agent, uncleared, passkeys, renewedAs] = await Promise.all([
    reviewerKey && loadHeld(relay, approval),
    findOwnedAgent(db, accountId, handle),
    findUncleared(db, handle, recipientsOf(approval)),
    approvingPasskeys(relay, approval),
    findRenewal(db, approval),
  ]);
  const opened = held && reviewerKey && ([relay, accountId, held.envelope, reviewerKey] as const);
  return {
    ...presentSummary(relay, approval),
    mail: opened && !approval.bridge ? openHeld(...opened) : null,
    action: opened && approval.bridge ? openHeldAction(...opened) : null,
    becoming_contacts:
      agent?.sendPolicy === "new_contacts" ? uncleared.map((peer) => formatAddress(peer, relay.domains)) : [],
    passkeys: passkeys.map(({ credentialId }) => credentialId),
    note,
    failure: failure?.message ?? null,
    renewal: renewalOf(approval, relay.clock()),
    renewed_as: renewedAs ?? null,
  };
}
