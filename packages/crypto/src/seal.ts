import { concat } from "./bytes.ts";
import { contentSchedule, type Envelope, SINGLE_USE_NONCE, senderWrapKey, signedBytes } from "./envelope.ts";
import { ENVELOPE_VERSION, type EnvelopeKind, encodeHeader, type Header, type Role } from "./header.ts";
import type { Identity } from "./keyring.ts";
import { deriveMessageId, ID_BYTES } from "./message-id.ts";
import type { Name } from "./party.ts";
import { KEY_BYTES, type Primitives } from "./primitives.ts";
import { wrapForRecipient } from "./recipient-key.ts";

export interface Addressee extends Name {
  role: Role;
  /** Of its relay, for mail between relays. */
  domain?: string;
  keyId: Uint8Array;
  encPub: Uint8Array;
}

interface Letter extends Partial<Pick<Header, "flags" | "files">> {
  kind: EnvelopeKind;
  sender: Name & { identity: Identity; domain?: string };
  /** The caller has checked these keys against its pins. */
  recipients: readonly Addressee[];
  /** Null starts a thread. */
  threadId: string | null;
  parentId: string | null;
  sentAt: number;
  /** Summary, body, then attachments. */
  parts: readonly Uint8Array[];
  /** For a sender that has to know the id beforehand. No key depends on its being new. */
  nonce?: Uint8Array;
}

export function sealEnvelope(primitives: Primitives, letter: Letter) {
  const { handle, relay, domain, identity } = letter.sender;
  const random = primitives.randomBytes(ID_BYTES + KEY_BYTES);
  const nonce = letter.nonce ?? Uint8Array.from(random.subarray(0, ID_BYTES));
  const contentKey = random.subarray(ID_BYTES);
  const id = deriveMessageId(primitives, letter.kind, letter.sender, nonce);
  const header: Header = {
    version: ENVELOPE_VERSION,
    kind: letter.kind,
    flags: letter.flags ?? [],
    id,
    nonce,
    threadId: letter.threadId ?? id,
    parentId: letter.parentId,
    sentAt: letter.sentAt,
    sender: { handle, relay, domain, keyId: identity.keyId },
    recipients: letter.recipients.map(({ role, handle, relay, domain, keyId }) => ({
      role,
      handle,
      relay,
      domain,
      keyId,
    })),
    files: letter.files ?? [],
  };
  const headerBytes = encodeHeader(header);
  const headerHash = primitives.sha256(headerBytes);

  const { commitment, partKey } = contentSchedule(primitives, contentKey);
  const parts = letter.parts.map((part, index) =>
    primitives.encrypt(partKey(index), SINGLE_USE_NONCE, headerHash, part),
  );
  const partHashes = concat(...parts.map((part) => primitives.sha256(part)));
  const binding = { headerHash, commitment };
  const wrapKey = senderWrapKey(primitives, identity, headerHash, commitment);

  const envelope: Envelope = {
    header: headerBytes,
    commitment,
    partHashes,
    signature: identity.signing.sign(signedBytes({ header: headerBytes, commitment, partHashes })),
    parts,
    recipientKeys: letter.recipients.map((recipient) =>
      wrapForRecipient(primitives, { sender: identity, recipient, now: letter.sentAt }, binding, contentKey),
    ),
    senderKey: primitives.encrypt(wrapKey, SINGLE_USE_NONCE, headerHash, contentKey),
  };
  return { envelope, header, contentKey };
}
