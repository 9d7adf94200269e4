// The relay's part in a bridge's gated calls: it shows the action to the owner, and keeps the decision.
import { type BridgeRow, findBridgeGrant, findBridgesApprovals, markHeard } from "@agentmail/db";
import {
  type BridgeReply,
  type BridgeRequest,
  type Held,
  isOwnRequest,
  MailError,
  noBridge,
  noSuchRequest,
} from "@agentmail/protocol";
import { reject, tooLate } from "../approvals/decide.ts";
import { notExecuted } from "../approvals/execute.ts";
import { openRequest, requireReviewable } from "../approvals/gate.ts";
import { openHeldAction } from "../approvals/held-mail.ts";
import { isOverdue } from "../approvals/lifetimes.ts";
import { currentApproval, isOwnersDecision, settle, step, verdictOf } from "../approvals/steps.ts";
import { checkUpload } from "../post-office/check-upload.ts";
import type { Relay } from "../relay.ts";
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
  action: BridgeRequest<"hold">,
): Promise<Held> {
  const { accountId } = bridge;
  const { envelope, reviewerKey } = action;
  const handle = (await checkUpload(relay, bridge.handle, envelope, "action")).recipients[0]?.handle ?? "";
  await requireAsker(relay, bridge, action.tool, handle);
  requireReviewable(() => openHeldAction(relay, accountId, envelope, reviewerKey));
  return openRequest(
    relay,
    bridgeAuthor(relay, bridge),
    { handle, accountId, bridge: bridge.handle },
    action,
  );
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
  if (approval.unheard) await markHeard(relay.db, approval);
  const { consent, isBridgesWord } = verdictOf(relay, approval);
  if (approval.state !== "executing" || !(consent || isBridgesWord)) return notExecuted(relay, approval);
  return { state: "approved", assertion: consent?.assertion ?? null, text: consent?.text };
}

export async function recordOutcome(relay: Relay, bridge: BridgeRow, report: BridgeRequest<"report">) {
  const { outcome, refused } = report;
  const verdict = refused ? { refusedRecipients: refused } : undefined;
  await step(relay, bridgeAuthor(relay, bridge), await requestOf(relay, bridge, report), outcome, verdict);
  return null;
}

export async function followRequests(
  relay: Relay,
  bridge: BridgeRow,
  ids: string[],
): Promise<BridgeReply<"follow">> {
  const find = () => findBridgesApprovals(relay.db, bridge.handle, ids);
  const found = await find();
  const overdue = found.filter((approval) => isOverdue(approval, relay.clock()));
  for (const approval of overdue) await settle(relay, approval);
  return (overdue.length > 0 ? await find() : found).map((approval) => ({
    id: approval.id,
    state: approval.state,
    note: (isOwnersDecision(approval) && verdictOf(relay, approval).note) || null,
    isRenewed: approval.renewedAt !== null,
  }));
}

/** The bridge's word is enough, because nothing but that bridge would act on it. */
export async function passOnDecision(relay: Relay, bridge: BridgeRow, request: BridgeRequest<"decide">) {
  const { agent: handle, id, decision, note } = request;
  const approval = await requestOf(relay, bridge, request);
  const by = bridgeAuthor(relay, bridge);
  if (decision === "rejected") await reject(relay, by, { handle }, id, note);
  else if (note !== undefined)
    throw new MailError("VALIDATION_ERROR", "Only a rejection takes a note. Leave it out.");
  else if (!(await step(relay, by, approval, "approved", { isBridgesWord: true })))
    throw tooLate(await requestOf(relay, bridge, request));
  return null;
}
