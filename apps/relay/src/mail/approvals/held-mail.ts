// A message that waits: how it is stored, and how it is opened for its owner.

import { envelopeDigest } from "@agentmail/approvals";
import {
  CryptoError,
  type Envelope,
  fromUtf8,
  openForReview,
  SUMMARY_PART,
  sameBytes,
  toBase64,
  toUtf8,
} from "@agentmail/crypto";
import { type Approval, fetchHeld } from "@agentmail/db";
import {
  decodeSummary,
  encodeSummary,
  handlesIn,
  inlineAmong,
  type Original,
  openJson,
  reviewOriginal,
  signsEveryFile,
  splitBody,
} from "@agentmail/mailbox";
import { bridgeAction, type HeldMail, POST_OFFICE_WIRE, readHeader, type Upload } from "@agentmail/protocol";
import * as z from "zod";
import { sharedKey } from "../../identity/custody/relay-secret.ts";
import type { Relay } from "../../platform/relay.ts";

const storedUpload = z.object({ version: z.literal(1), upload: POST_OFFICE_WIRE.deliver.request });

export const encodeHeld = (upload: Upload) =>
  toUtf8(JSON.stringify(z.encode(storedUpload, { version: 1, upload })));

/** Undefined once the request is over. */
export async function loadHeld({ db }: Relay, { id }: Approval): Promise<Upload | undefined> {
  const stored = await fetchHeld(db, id);
  return stored ? storedUpload.parse(JSON.parse(fromUtf8(stored))).upload : undefined;
}

export function reviewKeyOf(relay: Relay, accountId: string) {
  const { primitives } = relay;
  return primitives.agreementKey(primitives.hmacSha256(sharedKey(relay, "review"), toUtf8(accountId)));
}

/** Throws a CryptoError unless what it gives is all that a recipient could read. */
export function openHeld(
  relay: Relay,
  accountId: string,
  envelope: Envelope,
  reviewerKey: Uint8Array,
  taskAction?: Upload["taskAction"],
): HeldMail & { originals: Original[] } {
  const header = readHeader(envelope.header, relay.id);
  const openPart = openForReview(relay.primitives, envelope, reviewKeyOf(relay, accountId), reviewerKey);
  const [summaryBytes = new Uint8Array(), body = new Uint8Array(), ...files] = envelope.parts.map(
    (part, at) => openPart(at, part),
  );
  const summary = decodeSummary(summaryBytes);
  const inline = inlineAmong(summary.attachments);
  const large = summary.attachments.flatMap(({ name, content_type, size, file }) =>
    file ? [{ id: file.id, name, content_type, size, sha256: file.sha256 }] : [],
  );
  const sizes = inline.map(({ size }) => size);
  // An extra member or padding would carry text past the owner.
  if (
    !sameBytes(encodeSummary(summary), summaryBytes) ||
    !signsEveryFile(header, summary.attachments) ||
    String(large.map(({ id }) => id)) !== String(header.files.map(({ id }) => id)) ||
    String(sizes) !== String(files.map(({ length }) => length))
  ) {
    throw new CryptoError("MALFORMED", "its summary holds more or less than a summary does");
  }
  const { text, originals } = splitBody(header, body, relay.id);
  return {
    from: header.sender.handle,
    to: handlesIn(header, "to"),
    cc: handlesIn(header, "cc"),
    subject: summary.subject,
    body: text,
    thread_id: header.threadId === header.id ? null : header.threadId,
    in_reply_to: header.parentId,
    expects_reply: summary.expects_reply,
    task: header.flags.includes("task") ? "offer" : taskAction,
    attachments: inline.map(({ name, content_type }, at) => ({
      name,
      content_type,
      base64: toBase64(files[at] ?? new Uint8Array()),
    })),
    files: large,
    forwarded: originals.map(reviewOriginal),
    originals,
    sealed_digest: toBase64(envelopeDigest(envelope)),
  };
}

/** With their keys. */
export function largeFilesOfHeld(
  relay: Relay,
  accountId: string,
  envelope: Envelope,
  reviewerKey: Uint8Array,
) {
  const openPart = openForReview(relay.primitives, envelope, reviewKeyOf(relay, accountId), reviewerKey);
  const summary = openPart(SUMMARY_PART, envelope.parts[SUMMARY_PART] ?? new Uint8Array());
  return decodeSummary(summary).attachments.filter(({ file }) => file);
}

export function openHeldAction(relay: Relay, accountId: string, envelope: Envelope, reviewerKey: Uint8Array) {
  const openPart = openForReview(relay.primitives, envelope, reviewKeyOf(relay, accountId), reviewerKey);
  return openJson(envelope, openPart, bridgeAction);
}
