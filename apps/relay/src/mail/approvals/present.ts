import { type Approval, findOwnedAgent, findUncleared, listApprovals, type Requester } from "@agentmail/db";
import {
  type ApprovalDetail,
  type ApprovalList,
  type ApprovalSummary,
  formatAddress,
  formatTime,
  LIMITS,
  type OwnersSummary,
} from "@agentmail/protocol";
import type { Relay } from "../../platform/relay.ts";
import { approvingPasskeys } from "./consent.ts";
import { loadHeld, openHeld, openHeldAction } from "./held-mail.ts";
import { withSignatures } from "./held-originals.ts";
import { inTime } from "./lifetimes.ts";
import { outlineOf } from "./outline.ts";
import { renewalOf } from "./renew.ts";
import { gatedAmong, recipientsOf, settleOverdue, verdictOf } from "./steps.ts";

export const approvalUrl = ({ settings }: Relay, { id }: Approval) => `${settings.publicUrl}/approvals/${id}`;

/** Five agents' worth. The rest are listed as these are decided. */
const MOST_LISTED = { pending: 5 * LIMITS.openRequests, recent: LIMITS.openRequests };

export function presentSummary(relay: Relay, approval: Approval): ApprovalSummary {
  const { id, handle, tool, bridge, state, createdAt, dueAt } = approval;
  const { refusedRecipients, isWithdrawn } = verdictOf(relay, approval);
  return {
    request_id: id,
    agent: formatAddress(handle, relay.domains),
    tool,
    bridge,
    recipients: recipientsOf(relay, approval).map((recipient) => formatAddress(recipient, relay.domains)),
    status: state,
    refused_recipients: refusedRecipients,
    withdrawn: isWithdrawn,
    created_at: formatTime(createdAt),
    expires_at: formatTime(state === "executing" ? null : dueAt),
    approval_url: approvalUrl(relay, approval),
  };
}

/** Never for an agent, from which a bridge may mask what the outline shows. */
export const presentToOwner = (relay: Relay, approval: Approval): OwnersSummary => ({
  ...presentSummary(relay, approval),
  outline: outlineOf(relay, approval),
  takes_note: approval.takesNote,
});

export async function presentList<Summary>(
  relay: Relay,
  who: Requester,
  present: (relay: Relay, approval: Approval) => Summary,
): Promise<ApprovalList<Summary>> {
  await settleOverdue(relay, who);
  const { pending, recent } = await listApprovals(relay.db, who, inTime(relay), MOST_LISTED);
  const presentAll = (approvals: Approval[]) => approvals.map((approval) => present(relay, approval));
  return { pending: presentAll(pending), recent: presentAll(recent) };
}

export async function presentDetail(relay: Relay, approval: Approval): Promise<ApprovalDetail> {
  const { db } = relay;
  const { accountId, handle, reviewerKey } = approval;
  const { note = null, failure, reason = null } = verdictOf(relay, approval);
  const [held, agent, uncleared, passkeys] = await Promise.all([
    reviewerKey && loadHeld(relay, approval),
    findOwnedAgent(db, accountId, handle),
    findUncleared(db, handle, gatedAmong(recipientsOf(relay, approval))),
    approvingPasskeys(relay, approval),
  ]);
  const opened = held && reviewerKey && ([relay, accountId, held.envelope, reviewerKey] as const);
  return {
    ...presentToOwner(relay, approval),
    mail:
      opened && !approval.bridge ? await withSignatures(relay, openHeld(...opened, held.taskAction)) : null,
    action: opened && approval.bridge ? openHeldAction(...opened) : null,
    becoming_contacts:
      agent?.sendPolicy === "new_contacts" ? uncleared.map((peer) => formatAddress(peer, relay.domains)) : [],
    passkeys: passkeys.map(({ credentialId }) => credentialId),
    note,
    // An older verdict has only the agent's text, whose first sentence is the cause.
    failure: failure ? (failure.forPerson ?? failure.message.replace(/(?<=\.) .*/s, "")) : reason,
    renewal: renewalOf(approval, relay.clock()),
    renewed_as: approval.renewedAs,
  };
}
