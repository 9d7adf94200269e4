// The relay's part in a bridge's gated calls: it shows the action to the owner, and keeps the decision.

import {
  type Approval,
  type BridgeRow,
  findBridgeGrant,
  findBridgesApprovals,
  linkRenewal,
  setTakesNote,
  supersede,
} from "@agentmail/db";
import { asLarge } from "@agentmail/mailbox";
import {
  type BridgeReply,
  type BridgeRequest,
  type Held,
  isOwnRequest,
  MailError,
  noBridge,
  noSuchRequest,
} from "@agentmail/protocol";
import { notifyOwner } from "../../identity/push/notify.ts";
import type { Relay } from "../../platform/relay.ts";
import { batchOf } from "../approvals/consent.ts";
import { reject, tooLate } from "../approvals/decide.ts";
import { notExecuted } from "../approvals/execute.ts";
import { openRequest, requireReviewable } from "../approvals/gate.ts";
import { openHeldAction } from "../approvals/held-mail.ts";
import { isOverdue } from "../approvals/lifetimes.ts";
import { outlineOfAction } from "../approvals/outline.ts";
import {
  currentApproval,
  declineRenewal,
  isOwnersDecision,
  settle,
  step,
  verdictOf,
} from "../approvals/steps.ts";
import { withdraw } from "../approvals/withdraw.ts";
import { checkUpload } from "../post-office/check-upload.ts";
import { bridgeAuthor } from "./author.ts";

async function requireAsker(relay: Relay, bridge: BridgeRow, tool: string, handle: string): Promise<void> {
  const isOwn = isOwnRequest(tool);
  if (isOwn !== (handle === bridge.handle)) {
    const asker = isOwn ? "the bridge itself" : "the agent that asks";
    throw new MailError(
      "VALIDATION_ERROR",
      `A request for ${tool} must be addressed to ${asker}. Seal it again.`,
    );
  }
  if (!isOwn && (await findBridgeGrant(relay.db, handle))?.bridge !== bridge.handle) throw noBridge();
}

export async function holdAction(
  relay: Relay,
  bridge: BridgeRow,
  { renews, ...action }: BridgeRequest<"hold">,
): Promise<Held> {
  const { accountId } = bridge;
  const { envelope, reviewerKey } = action;
  const handle = (await checkUpload(relay, bridge.handle, envelope, "action")).recipients[0]?.handle ?? "";
  await requireAsker(relay, bridge, action.tool, handle);
  const shown = requireReviewable(() => openHeldAction(relay, accountId, envelope, reviewerKey));
  const who = { handle, accountId, bridge: bridge.handle };
  const files = (shown.uploads ?? []).map((upload) => asLarge(upload).signed);
  const held = await openRequest(relay, bridgeAuthor(relay, bridge), who, action, {
    outline: outlineOfAction(shown),
    files,
  });
  if (renews && held.state === "held") await linkRenewal(relay.db, bridge.handle, renews, held.id);
  return held;
}

async function requestOf(relay: Relay, bridge: BridgeRow, { agent, id }: BridgeRequest<"claim">) {
  const approval = await currentApproval(relay, { handle: agent }, id);
  if (approval.bridge !== bridge.handle) throw noSuchRequest();
  return approval;
}

export async function claimApproval(
  relay: Relay,
  bridge: BridgeRow,
  request: BridgeRequest<"claim">,
): Promise<BridgeReply<"claim">> {
  let approval = await requestOf(relay, bridge, request);
  if (approval.state === "approved") {
    // The assertion is kept, in case this answer is lost.
    await step(relay, bridgeAuthor(relay, bridge), approval, "executing", verdictOf(relay, approval));
    approval = await requestOf(relay, bridge, request);
  }
  const { consent, isBridgesWord } = verdictOf(relay, approval);
  if (approval.state !== "executing" || !(consent || isBridgesWord)) return notExecuted(relay, approval);
  return {
    state: "approved",
    assertion: consent?.assertion ?? null,
    text: consent?.text,
    batch: consent && batchOf(consent),
  };
}

export async function recordOutcome(relay: Relay, bridge: BridgeRow, report: BridgeRequest<"report">) {
  const { outcome, refused, reason } = report;
  const [by, approval] = [bridgeAuthor(relay, bridge), await requestOf(relay, bridge, report)];
  if (outcome === "not_renewed") await declineRenewal(relay, approval, reason);
  else if (outcome !== "delayed") {
    // A report of a delay may have crossed the next claim.
    const claimed =
      approval.state === "approved" &&
      (await step(relay, by, approval, "executing", verdictOf(relay, approval)));
    const ended = await step(relay, by, claimed || approval, outcome, {
      refusedRecipients: refused || undefined,
      reason,
    });
    if (ended && outcome === "executed") await supersede(relay.db, ended, by.now);
    // The owner has approved it and left.
    if (ended && (outcome !== "executed" || refused)) await notifyOwner(relay, bridge.accountId, "approval");
  } else if (approval.state === "executing")
    await step(relay, by, approval, "approved", { ...verdictOf(relay, approval), reason });
  return null;
}

function ownersNote(relay: Relay, approval: Approval): string | null {
  const { note, isWithdrawn } = verdictOf(relay, approval);
  return (isOwnersDecision(approval) && !isWithdrawn && note) || null;
}

export async function followRequests(
  relay: Relay,
  bridge: BridgeRow,
  { ids, final = [] }: BridgeRequest<"follow">,
): Promise<BridgeReply<"follow">> {
  const find = () => findBridgesApprovals(relay.db, bridge.handle, ids);
  const found = await find();
  const overdue = found.filter((approval) => isOverdue(relay, approval));
  for (const { id, state, takesNote } of found)
    if (state === "pending" && takesNote === final.includes(id)) await setTakesNote(relay.db, id, !takesNote);
  for (const approval of overdue) await settle(relay, approval);
  return (overdue.length > 0 ? await find() : found).map((approval) => ({
    id: approval.id,
    state: approval.state,
    note: ownersNote(relay, approval),
    isRenewed: approval.renewedAt !== null && approval.renewedAs === null,
    edit: approval.renewedAt === null ? undefined : verdictOf(relay, approval).edit,
  }));
}

/** The bridge's word is enough, because nothing but that bridge would act on it. */
export async function passOnDecision(relay: Relay, bridge: BridgeRow, request: BridgeRequest<"decide">) {
  const { agent: handle, id, decision, note } = request;
  const approval = await requestOf(relay, bridge, request);
  const by = bridgeAuthor(relay, bridge);
  if (decision === "rejected") await reject(relay, by, { handle }, id, note);
  else if (decision === "withdrawn") {
    // A bridge withdraws only what it has not begun, though it may have claimed it.
    const unclaimed =
      approval.state === "executing" &&
      (await step(relay, by, approval, "approved", verdictOf(relay, approval)));
    if (!(await withdraw(relay, by, unclaimed || approval, note)))
      throw tooLate(await requestOf(relay, bridge, request));
  } else if (note !== undefined)
    throw new MailError("VALIDATION_ERROR", "Only a rejection takes a note. Leave it out.");
  else if (
    approval.state !== "pending" ||
    !(await step(relay, by, approval, "approved", { isBridgesWord: true }))
  )
    throw tooLate(await requestOf(relay, bridge, request));
  return null;
}
