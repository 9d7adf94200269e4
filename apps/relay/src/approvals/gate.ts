// The agent's first call: whether a message has to wait, and holding it.
import { CryptoError, type Envelope } from "@agentmail/crypto";
import { type Approval, type Author, findUncleared, openApproval } from "@agentmail/db";
import {
  type Gate,
  type Held,
  HOUR,
  LIMITS,
  lately,
  MailError,
  type MessageToHold,
  secondsUntil,
} from "@agentmail/protocol";
import type { Caller } from "../http/authenticate.ts";
import { notifyOwner } from "../push/notify.ts";
import { author, type Relay } from "../relay.ts";
import { vacuumAfterStoring } from "../retention/vacuum.ts";
import { encodeHeld, openHeld, reviewKeyOf } from "./held-mail.ts";
import { inTime, isDraft, lifetimeOf } from "./lifetimes.ts";
import { approvalUrl } from "./present.ts";
import { recipientsOf } from "./steps.ts";

/** By the signed header, so after aliases are expanded, and whoever sealed it. */
export async function gateFor(relay: Relay, caller: Caller, envelope: Envelope): Promise<Gate | null> {
  const { sendPolicy, handle, accountId, isOwnersHand } = caller;
  if (isOwnersHand || sendPolicy === "free") return null;
  const passes =
    sendPolicy === "new_contacts" &&
    (await findUncleared(relay.db, handle, recipientsOf(envelope))).length === 0;
  return passes ? null : { reviewKey: reviewKeyOf(relay, accountId).publicKey };
}

export function requireReviewable(open: () => unknown): void {
  try {
    open();
  } catch (error) {
    if (!(error instanceof CryptoError)) throw error;
    throw new MailError(
      "VALIDATION_ERROR",
      `The envelope cannot be shown to your owner: ${error.message}. Seal it again.`,
    );
  }
}

export async function openRequest(
  relay: Relay,
  by: Author,
  who: { handle: string; accountId: string; bridge?: string },
  { tool, digest, reviewerKey, ...upload }: Omit<MessageToHold, "tool"> & Pick<Approval, "tool">,
  mostBytes = Number.POSITIVE_INFINITY,
): Promise<Held> {
  const { header } = upload.envelope;
  const expiresAt = by.now + lifetimeOf({ tool }, "pending");
  const request = { ...who, tool, digest, reviewerKey, header, dueAt: expiresAt, held: encodeHeld(upload) };
  const cap = {
    inTime: inTime(by.now),
    counted: lately(by.now, HOUR),
    most: LIMITS.approvalsPerHour,
    mostBytes,
    peers: recipientsOf(request),
  };
  const outcome = await relay.mailboxQueue.run([who.handle], () => openApproval(relay.db, by, request, cap));
  if (outcome === "full") {
    throw new MailError(
      "MAILBOX_FULL",
      "Your mail that waits for approval takes all the room that is kept for it, so this was neither held nor sent. Ask your user to decide those requests, send the approved ones, and try again.",
    );
  }
  if ("cappedSince" in outcome) {
    return { state: "rate_limited", retryAfter: secondsUntil(outcome.cappedSince + HOUR, by.now) };
  }
  const { approval, isNew } = outcome;
  if (isNew) await vacuumAfterStoring(relay, request.held.length);
  if (isNew) await notifyOwner(relay, who.accountId, isDraft(approval) ? "draft" : "approval");
  return {
    state: "held",
    id: approval.id,
    url: approvalUrl(relay, approval),
    expiresAt: approval.dueAt ?? expiresAt,
  };
}

export async function holdMessage(relay: Relay, caller: Caller, message: MessageToHold): Promise<Held> {
  const { handle, accountId, actor } = caller;
  if (caller.sendPolicy === "free") {
    throw new MailError("VALIDATION_ERROR", "Your mail needs no approval. Send it again.");
  }
  requireReviewable(() => openHeld(relay, accountId, message.envelope, message.reviewerKey));
  const room = (caller.counters.quotaBytes ?? relay.settings.quotaBytes) * LIMITS.heldShare;
  return openRequest(relay, author(relay, actor), { handle, accountId }, message, room);
}
