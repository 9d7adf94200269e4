// The one way in for every message: an agent's, an approved one, echo's, another relay's, and a bridge's copy of outside mail.

import { type Header, sameBytes } from "@agentmail/crypto";
import {
  type Delivery,
  type DeliveryOutcome,
  deliverAlone,
  deliverUnlessBusy,
  findIdempotencyRecord,
  type Guess,
  recordLoopStop,
} from "@agentmail/db";
import { acknowledgementOf, handlesIn } from "@agentmail/mailbox";
import {
  type Acknowledgement,
  ECHO_HANDLE,
  fieldError,
  type Idempotency,
  isBridgeHandle,
  isHumanHandle,
  isRemote,
  LIMITS,
  MailError,
  MINUTE,
  readHeader,
  takesNoMail,
  type Upload,
} from "@agentmail/protocol";
import { author, type Relay } from "../../platform/relay.ts";
import { checkOwnDomain } from "../federation/parties.ts";
import { announceToHuman } from "../human/announce.ts";
import { checkHumanParties } from "../human/parties.ts";
import { wakeForTasks } from "../tasks/wake.ts";
import { vacuumAfterStoring } from "../vacuum.ts";
import { refusalFor } from "./refusals.ts";

/** A mailbox is mostly locked for one commit, and a message that stays in the batches shares theirs. */
const TRIES_IN_A_BATCH = 3;

export interface Sending extends Upload {
  guess?: Guess;
  /** From another relay, a message comes for one recipient at a time, with that one's key alone. The two ids are of the current keys. */
  arrival?: { to: string; senderKeyId: Uint8Array; keyId: Uint8Array };
}

type Delivered = DeliveryOutcome & { header: Header };

function replayOf(
  relay: Relay,
  { digest, header }: DeliveryOutcome["earlier"],
  idempotency?: Idempotency,
): Acknowledgement | null {
  if (!digest || !header || !idempotency) return null;
  if (sameBytes(digest, idempotency.digest)) return acknowledgementOf(readHeader(header, relay.id), true);
  throw new MailError("IDEMPOTENCY_CONFLICT", {
    agent:
      "This idempotency_key was used for a message with other content, and nothing was sent. Use a new key for a new message.",
    person: "An earlier version of this message was sent already, and this one was not. Look under Sent.",
  });
}

export async function recall(relay: Relay, sender: string, idempotency: Idempotency) {
  const record = await findIdempotencyRecord(relay.db, sender, idempotency.key);
  return record ? replayOf(relay, record, idempotency) : null;
}

function deliveryOf(
  relay: Relay,
  actor: string,
  header: Header,
  { envelope, expectsReply = false, taskAction, idempotency, guess, arrival }: Sending,
): Delivery {
  const { commitment, partHashes, signature } = envelope;
  const [summary, body, ...attachments] = envelope.parts;
  if (!summary || !body) throw new Error("expected a summary and a body");
  const isTask = header.flags.includes("task");
  if (isTask && taskAction)
    throw fieldError("task", "A note on a task cannot be a task itself. Send the two apart.");
  if (
    isTask &&
    !arrival &&
    !header.recipients.some(({ handle, role }) => role === "to" && handle !== ECHO_HANDLE)
  )
    throw fieldError("to", 'A task needs an agent in "to" that can claim it, and echo cannot. Name another.');
  const recipients = arrival
    ? header.recipients.flatMap((party) =>
        party.handle === arrival.to ? { ...party, keyId: arrival.keyId } : [],
      )
    : header.recipients;
  return {
    taskAction,
    candidates:
      arrival && isTask && header.recipients.some(({ role }) => role === "to")
        ? handlesIn(header, "to")
        : undefined,
    idempotency,
    guess,
    author: author(relay, actor),
    limits: relay.deliveryLimits,
    id: header.id,
    threadId: header.threadId,
    parentId: header.parentId,
    message: { header: envelope.header, commitment, partHashes, signature, summary, body },
    attachments,
    files: header.files,
    sender: {
      handle: header.sender.handle,
      keyId: arrival?.senderKeyId ?? header.sender.keyId,
      sealedKey: envelope.senderKey,
    },
    recipients: recipients.map(({ handle, keyId, role }, at) => {
      const sealedKey = envelope.recipientKeys[at];
      if (isBridgeHandle(handle)) throw takesNoMail().about(role);
      if (!sealedKey) throw new Error("expected a key for each recipient");
      const isAsked = role === "to";
      return {
        handle,
        keyId,
        sealedKey,
        awaited: isAsked && expectsReply && !isTask,
        offered: isAsked && isTask,
      };
    }),
  };
}

/** A batch takes no connection for each message, so only one that waits for a lock queues for its recipients. */
async function commit({ db, mailboxQueue }: Relay, delivery: Delivery): Promise<DeliveryOutcome> {
  const queueFor = (parties: readonly { handle: string }[]) =>
    parties.map(({ handle }) => handle).filter((handle) => handle !== ECHO_HANDLE);
  const alone = () =>
    mailboxQueue.run(queueFor([delivery.sender, ...delivery.recipients]), () => deliverAlone(db, delivery));
  // It locks all the parties of its task.
  if (delivery.taskAction) return alone();
  const batched = await mailboxQueue.run(queueFor([delivery.sender]), async () => {
    for (let tries = 0; tries < TRIES_IN_A_BATCH; tries++) {
      const result = await deliverUnlessBusy(db, delivery);
      if (result.outcome !== "busy") return result;
    }
    return undefined;
  });
  return batched ?? alone();
}

/** The caller has made sure that the envelope is whole, and sealed by whoever its header names. */
export async function deliver(relay: Relay, actor: string, sending: Sending): Promise<Delivered> {
  const header = readHeader(sending.envelope.header, relay.id);
  if (!sending.arrival) checkOwnDomain(relay, header);
  await checkHumanParties(relay, header);
  const delivery = deliveryOf(relay, actor, header, sending);
  const result = await commit(relay, delivery);
  const { outcome, recipient } = result;
  const handles = delivery.recipients.map(({ handle }) => handle);
  // A mailbox's first refusal wakes its waiters too.
  if (outcome === "stored" || (recipient && outcome.endsWith("_full")))
    relay.wakeups.announce(handles.filter((handle) => !isRemote(handle)));
  if (outcome === "stored" && handles.some(isRemote)) relay.onOutboxQueued();
  if (result.hooked) relay.onWebhookQueued();
  if (outcome === "stored" && delivery.taskAction) await wakeForTasks(relay, delivery.author.now);
  const bytes = sending.envelope.parts.reduce((sum, { length }) => sum + length, 0);
  if (outcome === "stored") await vacuumAfterStoring(relay, bytes);
  if (outcome === "stored" || (outcome === "mailbox_full" && isHumanHandle(recipient ?? ""))) {
    await announceToHuman(relay, header, sending.expectsReply ?? false).catch((error) =>
      relay.log.fault("push.failed", error),
    );
  }
  if (outcome === "loop" && recipient) {
    const pair = { handle: header.sender.handle, peer: recipient };
    await recordLoopStop(relay.db, author(relay, "relay"), pair, LIMITS.loopMinutes * MINUTE).catch((error) =>
      relay.log.fault("loop_stop.failed", error),
    );
  }
  return { ...result, header };
}

/** A refusal is thrown. Null says to look the keys up, and seal again. */
export function acknowledge(
  relay: Relay,
  delivered: Delivered,
  idempotency?: Idempotency,
): Acknowledgement | null {
  const { header, outcome, recipient } = delivered;
  if (outcome === "stored") return acknowledgementOf(header, false);
  if (outcome === "key_reused") return replayOf(relay, delivered.earlier, idempotency);
  const error = refusalFor(relay, header.sender.handle, delivered);
  if (error) throw error.about(header.recipients.find(({ handle }) => handle === recipient)?.role);
  return null;
}
