// What a passkey signs. docs/reference/approvals.md gives these bytes.
import { ByteWriter, concat, type Envelope, fromBase64, label, sameBytes, toUtf8 } from "@agentmail/crypto";
import type { BridgeAction, HeldMail, HeldOriginal } from "@agentmail/protocol";
import { sha256 } from "@noble/hashes/sha2.js";

/** A list is its count and its items, and anything else its length and its bytes. */
type Field = string | Uint8Array | readonly Field[];

function encode(field: Field): Uint8Array {
  const value = typeof field === "string" ? toUtf8(field) : field;
  const count = new ByteWriter().uint(value.length, 4).finish();
  return value instanceof Uint8Array ? concat(count, value) : concat(count, ...value.map(encode));
}

const digestOf = (purpose: string, fields: Field[]) => sha256(concat(label(purpose), encode(fields)));

const originalFields = (original: HeldOriginal): Field => [
  original.id,
  original.from,
  original.to,
  original.cc,
  original.sent_at,
  original.subject,
  original.body,
  original.attachments.map(({ name, content_type, size }) => [name, content_type, String(size)]),
  original.outside ? JSON.stringify(original.outside) : "",
];

/** Of all that the owner is shown. */
export function shownDigest(mail: Omit<HeldMail, "sealed_digest">): Uint8Array {
  const files = mail.files.map(({ name, content_type, size, sha256 }) => [
    name,
    content_type,
    String(size),
    sha256,
  ]);
  return digestOf("shown-mail", [
    mail.from,
    mail.to,
    mail.cc,
    mail.subject,
    mail.body,
    mail.thread_id ?? "",
    mail.in_reply_to ?? "",
    String(mail.expects_reply),
    ...(mail.task ? [mail.task] : []),
    mail.attachments.map(({ name, content_type, base64 }) => [name, content_type, fromBase64(base64)]),
    ...(files.length > 0 ? [["files", files]] : []),
    ...(mail.forwarded.length > 0 ? [["forwarded", mail.forwarded.map(originalFields)]] : []),
  ]);
}

/** Of all that will be delivered. */
export function envelopeDigest(envelope: Envelope): Uint8Array {
  const { header, commitment, partHashes, signature, parts, recipientKeys, senderKey } = envelope;
  return digestOf("held-envelope", [
    header,
    commitment,
    partHashes,
    signature,
    parts,
    recipientKeys,
    senderKey,
  ]);
}

/** In two halves, so that it can be checked again once the key that opens the text is gone. */
export const mailAction = (shown: Uint8Array, sealed: Uint8Array) => encode(["agent-mail", shown, sealed]);

export const relayExecutor = (origin: string) => `relay ${origin}`;

export const bridgeExecutor = (handle: string) => `bridge ${handle}`;

export const bridgeActionBytes = (tool: string, { title, fields, text, appended }: BridgeAction) =>
  encode([
    "bridge-action",
    tool,
    title,
    fields,
    text === null ? [] : [text],
    ...(appended ? [appended] : []),
  ]);

/** With which a passkey that a bridge trusts tells it all of the account's passkeys. */
export function endorsementChallenge(
  bridge: string,
  at: number,
  passkeys: readonly { credentialId: string; publicKey: Uint8Array }[],
): Uint8Array {
  const listed = passkeys.map(({ credentialId, publicKey }) => [credentialId, publicKey]);
  return digestOf("bridge-passkeys", [bridgeExecutor(bridge), String(at), listed]);
}

export interface Consent {
  executor: string;
  /** Its handle. */
  agent: string;
  requestId: string;
  expiresAt: number;
  action: Uint8Array;
}

export function approvalChallenge({ executor, agent, requestId, expiresAt, action }: Consent): Uint8Array {
  return digestOf("approval", [executor, agent, requestId, String(expiresAt), action]);
}

export const batchChallenge = (challenges: readonly Uint8Array[]) =>
  digestOf("approval-batch", [...challenges]);

/** What a passkey must have signed to approve one request, alone or in a batch. Undefined if the batch lacks it. */
export function signedFor(challenge: Uint8Array, batch?: readonly Uint8Array[]): Uint8Array | undefined {
  if (!batch) return challenge;
  return batch.some((other) => sameBytes(other, challenge)) ? batchChallenge(batch) : undefined;
}
