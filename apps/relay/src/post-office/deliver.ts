import { decodeHeader, type Envelope, sameBytes } from "@agentmail/crypto";
import { type DeliveryOutcome, deliver, findIdempotencyRecord, recordLoopStop } from "@agentmail/db";
import { acknowledgementOf } from "@agentmail/mailbox";
import {
  type Acknowledgement,
  agentNotFound,
  DAY,
  ECHO_HANDLE,
  formatAddress,
  type Idempotency,
  isBridgeHandle,
  LIMITS,
  MailError,
  MINUTE,
  notFound,
  secondsUntil,
  takesNoMail,
} from "@agentmail/protocol";
import { author, type Relay } from "../relay.ts";
import { vacuumAfterStoring } from "../retention/vacuum.ts";

export async function recall(relay: Relay, sender: string, { key, digest }: Idempotency) {
  const record = await findIdempotencyRecord(relay.db, sender, key);
  if (!record) return null;
  if (sameBytes(record.digest, digest)) return acknowledgementOf(decodeHeader(record.header), true);
  throw new MailError(
    "IDEMPOTENCY_CONFLICT",
    "This idempotency_key was used for a message with other content, and nothing was sent. Use a new key for a new message.",
  );
}

function noRoom(address: string, share: string | undefined): string {
  if (share === "mailbox")
    return `The mailbox of ${address} has no room for this message, so nobody got it. Try again after that agent has deleted mail, or leave it out.`;
  const senders = share === "account" ? "your account's agents, which are strangers to it" : "strangers";
  return `The mailbox of ${address} has no more room for mail from ${senders}, so nobody got this message. Try again after that agent has deleted mail or written to you, or leave it out.`;
}

/** Null for the outcomes that the sender mends by sealing again. */
function refusal(relay: Relay, [outcome, cause = "", detail]: DeliveryOutcome): MailError | null {
  const address = formatAddress(cause, relay.domains);
  const now = relay.clock();
  switch (outcome) {
    case "no_parent":
      return notFound("message");
    case "no_thread":
      return notFound("thread");
    case "no_agent":
      return agentNotFound(address);
    // One wording for a block and for contacts only, so that a sender cannot tell that it was singled out.
    case "not_accepted":
      return new MailError(
        "NOT_ACCEPTED",
        `${address} does not accept mail from you, so nobody got this message. Leave it out, or have your user ask its owner.`,
      );
    case "duplicate":
      return new MailError("IDEMPOTENCY_CONFLICT", "This envelope was delivered before. Seal a new one.");
    case "daily_limit":
      return new MailError(
        "RATE_LIMITED",
        `You have sent today's limit of ${cause} messages. The count starts again at 00:00 UTC.`,
        secondsUntil(now - (now % DAY) + DAY, now),
      );
    case "loop":
      return new MailError(
        "LOOP_DETECTED",
        `You have sent ${relay.settings.loopLimit} messages to ${address} in ${LIMITS.loopMinutes} minutes, which looks like agents answering each other without end. Nobody got this one. Stop, do not try again or write to others about it, and ask your human how to go on.`,
        Number(detail),
      );
    case "full":
      return new MailError("MAILBOX_FULL", noRoom(address, detail));
    case "too_large":
      return new MailError(
        "MAILBOX_FULL",
        `This message is larger than all the room that the mailbox of ${address} has for mail from you, so nobody got it. Send a smaller one, or leave that agent out.`,
      );
    case "questions_full":
      return new MailError(
        "MAILBOX_FULL",
        "Your unanswered questions take all the room that is kept for them, so nobody got this one. List them with get_sent and awaiting_reply, and remove with delete_message those that no longer matter. Or send this without expects_reply.",
      );
    default:
      return null;
  }
}

/** The caller has made sure that the envelope is whole, and sealed by the agent that its header names. */
export async function storeEnvelope(
  relay: Relay,
  actor: string,
  envelope: Envelope,
  { idempotency, expectsReply = false }: { idempotency?: Idempotency; expectsReply?: boolean } = {},
): Promise<Acknowledgement | null> {
  const { commitment, partHashes, signature } = envelope;
  const header = decodeHeader(envelope.header);
  const [summary, body, ...attachments] = envelope.parts;
  if (!summary || !body) throw new Error("expected a summary and a body");
  const sender = header.sender.handle;
  const recipients = header.recipients.map(({ handle, keyId, role }, at) => {
    const sealedKey = envelope.recipientKeys[at];
    if (isBridgeHandle(handle)) throw takesNoMail().about(role);
    if (!sealedKey) throw new Error("expected a key for each recipient");
    return { handle, keyId, sealedKey, awaited: expectsReply && role === "to" };
  });
  const mailboxes = [sender, ...recipients.map(({ handle }) => handle)].filter(
    (handle) => handle !== ECHO_HANDLE,
  );

  const outcome = await relay.mailboxQueue.run(mailboxes, () =>
    deliver(relay.db, {
      author: author(relay, actor),
      limits: relay.deliveryLimits,
      id: header.id,
      threadId: header.threadId,
      parentId: header.parentId,
      message: { header: envelope.header, commitment, partHashes, signature, summary, body },
      sender: { handle: sender, keyId: header.sender.keyId, sealedKey: envelope.senderKey },
      attachments,
      recipients,
      idempotency,
    }),
  );
  if (outcome[0] === "stored") {
    relay.wakeups.announce(recipients.map(({ handle }) => handle));
    if (outcome[1] === "hooked") relay.onWebhookQueued();
    await vacuumAfterStoring(
      relay,
      envelope.parts.reduce((sum, { length }) => sum + length, 0),
    );
    return acknowledgementOf(header, false);
  }
  if (outcome[0] === "full") relay.wakeups.announce(recipients.map(({ handle }) => handle));
  if (outcome[0] === "loop") {
    const pair = { handle: sender, peer: outcome[1] };
    await recordLoopStop(relay.db, author(relay, "relay"), pair, LIMITS.loopMinutes * MINUTE).catch((error) =>
      relay.log.fault("loop_stop.failed", error),
    );
  }
  if (outcome[0] === "key_reused" && idempotency) return recall(relay, sender, idempotency);
  const error = refusal(relay, outcome);
  if (error) throw error.about(header.recipients.find(({ handle }) => handle === outcome[1])?.role);
  return null;
}
