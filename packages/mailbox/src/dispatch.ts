// What every outgoing message goes through: pins, sealing, and delivery or the gate.

import { type Keyring, label, sealEnvelope, sealForReview, toUtf8 } from "@agentmail/crypto";
import {
  type Acknowledgement,
  asSeenFrom,
  formatAddress,
  formatTime,
  type Gate,
  type GatedTool,
  type Idempotency,
  MailError,
  requestIsFor,
  type ToolResult,
} from "@agentmail/protocol";
import { type Draft, encodeParts, largeFilesOf } from "./content.ts";
import { Correspondents } from "./correspondents.ts";
import { storageTroubleOf } from "./faults.ts";
import { presentHeld, presentUnsent, previewOf } from "./gate.ts";
import { addressHuman, ownerFlags, relayReadsNotice } from "./human.ts";
import { redeemBridged } from "./live/redeem-bridged.ts";
import { type Mailbox, requireKeyring } from "./mailbox.ts";
import { acknowledgementOf, formatAddresses } from "./present.ts";
import { addressRemote, queuedNotice } from "./remote.ts";

const KEY_LABEL = label("idempotency-key");
const DIGEST_LABEL = label("idempotency-digest");
const ACTION_LABEL = label("action-digest");
const SEALING_ATTEMPTS = 3;

export interface SendRequest {
  tool: GatedTool;
  idempotencyKey: string | undefined;
  /** What a retry must repeat. Its JSON is digested and stored, so a change of shape would break retries. */
  content: readonly unknown[];
  draft(keyring: Keyring): Promise<Draft>;
}

type Sent = ToolResult<"send_message">;

const keyed = (mailbox: Mailbox, keyring: Keyring, ...input: Uint8Array[]) =>
  mailbox.primitives.hmacSha256(keyring.digestSecret, ...input);

function idempotencyOf(mailbox: Mailbox, keyring: Keyring, { idempotencyKey, content }: SendRequest) {
  if (idempotencyKey === undefined) return undefined;
  const key = keyed(mailbox, keyring, KEY_LABEL, toUtf8(idempotencyKey));
  // With the key mixed in, two messages with the same text have unrelated digests.
  return { key, digest: keyed(mailbox, keyring, DIGEST_LABEL, key, toUtf8(JSON.stringify(content))) };
}

function actionDigest(mailbox: Mailbox, keyring: Keyring, draft: Draft, idempotency?: Idempotency) {
  const parts = [...encodeParts(draft), idempotency?.key ?? new Uint8Array()].map(mailbox.primitives.sha256);
  const addressing = [
    draft.to.toSorted(),
    draft.cc.toSorted(),
    draft.threadId,
    draft.parentId,
    ...(draft.isTask || draft.taskAction ? [draft.taskAction ?? "task"] : []),
  ];
  return keyed(mailbox, keyring, ACTION_LABEL, toUtf8(JSON.stringify(addressing)), ...parts);
}

function presentStored(mailbox: Mailbox, { id, threadId, to, cc, sentAt, replay }: Acknowledgement): Sent {
  return {
    id,
    thread_id: threadId,
    from: formatAddress(mailbox.handle, mailbox.domains),
    to: formatAddresses(mailbox, to),
    cc: formatAddresses(mailbox, cc),
    sent_at: formatTime(sentAt),
    status: "stored",
    idempotent_replay: replay,
    next: queuedNotice([...to, ...cc]),
    notice: relayReadsNotice(mailbox, [...to, ...cc]),
  };
}

async function sealAndDeliver(
  mailbox: Mailbox,
  keyring: Keyring,
  draft: Draft,
  { tool, idempotency }: { tool: GatedTool; idempotency?: Idempotency },
): Promise<Sent | null> {
  const { primitives, postOffice } = mailbox;
  const { expectsReply, taskAction } = draft;
  const correspondents = await Correspondents.load(mailbox, [...draft.to, ...draft.cc]);
  const { envelope, header, contentKey } = sealEnvelope(primitives, {
    kind: "mail",
    flags: [
      ...ownerFlags(mailbox),
      ...(draft.isTask ? (["task"] as const) : []),
      ...(draft.forward ? (["forward"] as const) : []),
    ],
    sender: {
      handle: mailbox.handle,
      relay: mailbox.relay,
      domain: mailbox.domains.public,
      identity: keyring.current,
    },
    recipients: [
      ...draft.to.map((handle) => correspondents.addressee(handle, "to")),
      ...draft.cc.map((handle) => correspondents.addressee(handle, "cc")),
    ],
    threadId: draft.threadId,
    parentId: draft.parentId,
    sentAt: mailbox.clock(),
    parts: encodeParts(draft),
    files: largeFilesOf(draft),
  });
  // A relay could otherwise offer its own key, take the envelope, and leave no trace by refusing it.
  if (mailbox.keychain.custody === "local") await correspondents.savePins();

  async function hold({ reviewKey }: Gate): Promise<Sent> {
    const earlier = idempotency && (await postOffice.recall({ idempotency }));
    if (earlier) return presentStored(mailbox, earlier);
    await mailbox.checkReviewKey?.(reviewKey);
    const reviewerKey = sealForReview(primitives, envelope, contentKey, reviewKey);
    const digest = actionDigest(mailbox, keyring, draft, idempotency);
    const held = await postOffice.hold({
      envelope,
      idempotency,
      expectsReply,
      taskAction,
      tool,
      digest,
      reviewerKey,
    });
    return presentHeld(held, previewOf(mailbox, draft));
  }

  const answer = await postOffice.deliver({ envelope, idempotency, expectsReply, taskAction });
  if (!answer) return null;
  const sent =
    "reviewKey" in answer
      ? await hold(answer)
      : presentStored(
          mailbox,
          answer.replay ? answer : acknowledgementOf(asSeenFrom(mailbox.relay, header), false),
        );
  // Only now, because a refused send stores nothing; and no fault may turn a stored message into an error.
  await correspondents.savePins().catch(mailbox.reportFault);
  return sent;
}

async function send(mailbox: Mailbox, keyring: Keyring, request: SendRequest, idempotency?: Idempotency) {
  const draft = await addressRemote(mailbox, await addressHuman(mailbox, await request.draft(keyring)));
  for (let attempt = 1; attempt <= SEALING_ATTEMPTS; attempt++) {
    const sent = await sealAndDeliver(mailbox, keyring, draft, { tool: request.tool, idempotency });
    if (sent) return sent;
  }
  throw new MailError(
    "UNAVAILABLE",
    "A key was replaced during the send, and nothing was stored. Try again.",
    1,
  );
}

const isUnavailable = (error: unknown) => error instanceof MailError && error.code === "UNAVAILABLE";

export async function dispatch(mailbox: Mailbox, request: SendRequest): Promise<Sent> {
  const keyring = await requireKeyring(mailbox);
  const idempotency = idempotencyOf(mailbox, keyring, request);
  try {
    return await send(mailbox, keyring, request, idempotency);
  } catch (error) {
    // The delivery recognises a retry. One that got no further, as when the message that it answers is gone, must succeed too.
    const wasRefused = error instanceof MailError || storageTroubleOf(error);
    if (!wasRefused || !idempotency) throw error;
    const earlier = await mailbox.postOffice.recall({ idempotency }).catch((later) => {
      // Only the first can say whether the message may have been stored.
      throw isUnavailable(error) && isUnavailable(later) ? error : later;
    });
    if (earlier) return presentStored(mailbox, earlier);
    throw error;
  }
}

/** The second call for a held message. It needs no keys, because the message is sealed already. */
export async function redeem(
  mailbox: Mailbox,
  tool: GatedTool,
  requestId: string,
): Promise<ToolResult<"reply">> {
  const redeemed = await mailbox.postOffice.redeem({ id: requestId });
  if (redeemed.state === "bridged") {
    if (tool === "reply" && redeemed.tool === "reply_mail")
      return redeemBridged(mailbox, redeemed.tool, requestId);
    throw requestIsFor(redeemed.tool);
  }
  return redeemed.state === "executed"
    ? presentStored(mailbox, redeemed.acknowledgement)
    : presentUnsent(requestId, redeemed);
}
