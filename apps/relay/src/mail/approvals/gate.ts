// The agent's first call: whether a message has to wait, and holding it.

import { CryptoError, type Envelope, type Header } from "@agentmail/crypto";
import { type Approval, type Author, findUncleared, hasOtherFresh, openApproval } from "@agentmail/db";
import {
  type Gate,
  type Held,
  HOUR,
  LIMITS,
  lately,
  MailError,
  type MessageToHold,
  MINUTE,
  noSuchUpload,
  type RequestOutline,
  readHeader,
} from "@agentmail/protocol";
import type { Caller } from "../../identity/authenticate.ts";
import { notifyOwner } from "../../identity/push/notify.ts";
import { limitsOf } from "../../platform/mailbox-limits.ts";
import { author, type Relay } from "../../platform/relay.ts";
import { requireAdded } from "../federation/parties.ts";
import { requireHeldFiles } from "../files/held.ts";
import { uploadedSince } from "../files/sweep.ts";
import { checkHumanParties } from "../human/parties.ts";
import { vacuumAfterStoring } from "../vacuum.ts";
import { encodeHeld, openHeld, reviewKeyOf } from "./held-mail.ts";
import { inTime } from "./lifetimes.ts";
import { sealOutline } from "./outline.ts";
import { approvalUrl } from "./present.ts";
import { gatedAmong, recipientsOf } from "./steps.ts";

/** Any decision makes room, so nobody can tell when there will be some. */
const CAPPED_SECONDS = 300;

/** By the signed header, so after aliases are expanded, and whoever sealed it. */
export async function gateFor(relay: Relay, caller: Caller, envelope: Envelope): Promise<Gate | null> {
  const { sendPolicy, handle, accountId, isOwnerActing } = caller;
  if (isOwnerActing || sendPolicy === "free") return null;
  const gated = gatedAmong(recipientsOf(relay, envelope));
  const passes =
    gated.length === 0 ||
    (sendPolicy === "new_contacts" && (await findUncleared(relay.db, handle, gated)).length === 0);
  return passes ? null : { reviewKey: reviewKeyOf(relay, accountId).publicKey };
}

export function requireReviewable<Shown>(open: () => Shown): Shown {
  try {
    return open();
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
  {
    outline,
    files,
    mostBytes = Number.POSITIVE_INFINITY,
  }: { outline: RequestOutline; files: Header["files"]; mostBytes?: number },
): Promise<Held> {
  const { header } = upload.envelope;
  const [id, dueAt] = [crypto.randomUUID(), by.now + relay.settings.approvalTtlMs];
  const stored = { held: encodeHeld(upload), outline: sealOutline(relay, id, outline) };
  const request = { ...who, ...stored, id, tool, digest, reviewerKey, header, dueAt };
  const cap = {
    inTime: inTime(relay),
    counted: lately(by.now, HOUR),
    most: LIMITS.openRequests,
    mostBytes,
    peers: recipientsOf(relay, request),
    files,
    uploadedSince: uploadedSince(by.now),
  };
  const outcome = await relay.mailboxQueue.run([who.handle], () => openApproval(relay.db, by, request, cap));
  if (outcome === "no_file") throw noSuchUpload();
  if (outcome === "full") {
    throw new MailError(
      "MAILBOX_FULL",
      "Your mail that waits for approval takes all the room that is kept for it, so this was neither held nor sent. Ask your user (write to human) to decide those requests, and try again.",
    );
  }
  if (outcome === "capped") return { state: "rate_limited", retryAfter: CAPPED_SECONDS };
  const { approval, isNew } = outcome;
  if (isNew) await vacuumAfterStoring(relay, request.held.length);
  // One push serves a run of requests.
  if (isNew && !(await hasOtherFresh(relay.db, approval, lately(by.now, MINUTE))))
    await notifyOwner(relay, who.accountId, "approval");
  return {
    state: "held",
    id: approval.id,
    url: approvalUrl(relay, approval),
    expiresAt: approval.dueAt ?? dueAt,
  };
}

export async function holdMessage(relay: Relay, caller: Caller, message: MessageToHold): Promise<Held> {
  const { handle, accountId, actor } = caller;
  if (caller.sendPolicy === "free") {
    throw new MailError("VALIDATION_ERROR", "Your mail needs no approval. Send it again.");
  }
  const { subject } = requireReviewable(() =>
    openHeld(relay, accountId, message.envelope, message.reviewerKey),
  );
  const header = readHeader(message.envelope.header, relay.id);
  await requireAdded(relay, header);
  await checkHumanParties(relay, header);
  await requireHeldFiles(relay, caller, message);
  const mostBytes = limitsOf(relay.settings, caller, caller.counters).quotaBytes * LIMITS.heldShare;
  const outline = { to: [], subject, rule: null };
  return openRequest(relay, author(relay, actor), { handle, accountId }, message, {
    outline,
    files: header.files,
    mostBytes,
  });
}
