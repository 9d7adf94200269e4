import {
  CryptoError,
  ENVELOPE_VERSION,
  type Envelope,
  type EnvelopeKind,
  HASH_BYTES,
  type Header,
  KEY_BYTES,
  KeyHistory,
  plainSizeOf,
  RECIPIENT_KEY_BYTES,
  TAG_BYTES,
  verifyEnvelope,
} from "@agentmail/crypto";
import { lookUpAgents } from "@agentmail/db";
import {
  advising,
  filesTooLarge,
  isPartyHandle,
  LIMITS,
  MailError,
  MINUTE,
  readHeader,
} from "@agentmail/protocol";
import type { Relay } from "../../platform/relay.ts";

const SENDER_KEY_BYTES = KEY_BYTES + TAG_BYTES;

const BRIDGE_BOUNDS = { recipients: 1, attachments: 0 };
/** JSON can spell a byte of text in six. */
const JSON_BYTES = 8 * LIMITS.bodyBytes;

const BOUNDS: Record<EnvelopeKind, { recipients: number; attachments: number; bodyBytes: number }> = {
  mail: { ...LIMITS, recipients: LIMITS.teamRecipients },
  bridged: { ...BRIDGE_BOUNDS, bodyBytes: LIMITS.bridgedBodyBytes },
  call: { ...BRIDGE_BOUNDS, bodyBytes: JSON_BYTES },
  result: { ...BRIDGE_BOUNDS, bodyBytes: LIMITS.bridgeAnswerBytes },
  action: { ...BRIDGE_BOUNDS, bodyBytes: JSON_BYTES },
};

const refuse = (
  reason: string,
  next = { agent: "Seal it again.", person: "Reload the page, and send it again." },
) => new MailError("VALIDATION_ERROR", advising(`The envelope is refused: ${reason}.`, next));

/** Throws unless its parts and files are within the limits of its kind. */
export function checkContent(
  header: Header,
  { parts, partHashes }: Pick<Envelope, "parts" | "partHashes">,
): void {
  const most = BOUNDS[header.kind];
  const [summary, body, ...files] = parts.map(({ length }) => Math.max(length - TAG_BYTES, 0));
  if (
    summary === undefined ||
    body === undefined ||
    files.length + header.files.length > most.attachments ||
    partHashes.length !== parts.length * HASH_BYTES
  ) {
    throw refuse(`it must have a summary, a body and at most ${most.attachments} attachments`);
  }
  const attached = files.reduce((sum, size) => sum + size, 0);
  const bodyBytes = header.flags.includes("forward") ? LIMITS.forwardBytes : most.bodyBytes;
  if (summary > LIMITS.summaryBytes || body > bodyBytes || attached > LIMITS.attachmentBytes) {
    throw new MailError(
      "MESSAGE_TOO_LARGE",
      "The envelope's summary, body or attachments are over their limit. Shorten them.",
    );
  }
  const allFiles = header.files.reduce((sum, { size }) => sum + plainSizeOf(size), attached);
  if (allFiles > LIMITS.fileBytes) throw filesTooLarge(allFiles);
}

function checkShape(relay: Relay, sender: string, kind: EnvelopeKind, envelope: Envelope): Header {
  const { recipientKeys, senderKey } = envelope;
  const header = readHeader(envelope.header, relay.id);
  const { recipients } = header;
  const most = BOUNDS[kind];
  if (header.version !== ENVELOPE_VERSION) throw refuse(`it is not of version ${ENVELOPE_VERSION}`);
  if (header.flags.some((flag) => kind !== "mail" || flag === "from-owner"))
    throw refuse("it has a flag that it may not have");
  if (header.sender.handle !== sender) throw refuse("it names another sender");
  if (header.kind !== kind) throw refuse(`it is not of the kind ${kind}`);
  if (recipients.length > most.recipients || !recipients.every(({ handle }) => isPartyHandle(handle))) {
    throw refuse(`its recipients must be at most ${most.recipients} handles`);
  }
  if (Math.abs(header.sentAt - relay.clock()) > LIMITS.clockToleranceMinutes * MINUTE) {
    throw refuse(`its time is over ${LIMITS.clockToleranceMinutes} minutes from the relay's`, {
      agent: "Have the clock of the sender's machine set right.",
      person: "Close the mail, and open it again.",
    });
  }
  checkContent(header, envelope);
  const keysFit = recipientKeys.every(({ length }) => length === RECIPIENT_KEY_BYTES);
  if (recipientKeys.length !== recipients.length || !keysFit || senderKey.length !== SENDER_KEY_BYTES) {
    throw refuse("it must have one sealed key for each party");
  }
  return header;
}

/** All that can be checked, without opening it, of an envelope that was sealed elsewhere. */
export async function checkUpload(relay: Relay, sender: string, envelope: Envelope, kind: EnvelopeKind) {
  const { db, primitives } = relay;
  try {
    const header = checkShape(relay, sender, kind, envelope);
    const [entry] = await lookUpAgents(db, [sender]);
    const keys = new KeyHistory(primitives, { handle: sender, relay: relay.id }, entry?.epochs ?? []).find(
      header.sender.keyId,
    );
    if (!keys) throw refuse("its key is not the sender's");
    const verified = verifyEnvelope(primitives, envelope, keys);
    for (const [at, part] of envelope.parts.entries()) verified.checkPart(at, part);
    return header;
  } catch (error) {
    throw error instanceof CryptoError ? refuse(error.message) : error;
  }
}
