import { toHex } from "./bytes.ts";
import { ByteReader, ByteWriter } from "./encoding.ts";
import { CryptoError } from "./errors.ts";
import { ID_BYTES, idToBytes, idToText } from "./message-id.ts";
import { encodeName, isRelayDomain, RELAY_ID_BYTES, type StoredName } from "./party.ts";
import { HASH_BYTES } from "./primitives.ts";

export const ENVELOPE_VERSION = 2;

// A value's code is its position plus one: only append.
const KINDS = ["mail", "bridged", "call", "result", "action"] as const;
const ROLES = ["to", "cc"] as const;
// A flag's bit is its position.
const FLAGS = ["from-owner", "task", "forward"] as const;
const NO_PARENT = "00000000-0000-0000-0000-000000000000";
/** The end of the year 9999, the last time that RFC 3339 can write. */
const LATEST_TIME = 253_402_300_799_999;

export type EnvelopeKind = (typeof KINDS)[number];
export type Role = (typeof ROLES)[number];

interface Party extends StoredName {
  keyId: Uint8Array;
  /** Its relay's, as the sender knew it. Only mail between relays has domains. */
  domain?: string;
}

/** A file that is stored apart from the envelope. Its size is that of its ciphertext, and its hash that of its manifest. */
export interface LargeFile {
  id: string;
  size: number;
  hash: Uint8Array;
}

export interface Header {
  version: 1 | 2;
  kind: EnvelopeKind;
  flags: readonly (typeof FLAGS)[number][];
  id: string;
  nonce: Uint8Array;
  threadId: string;
  parentId: string | null;
  /** Milliseconds since 1970. */
  sentAt: number;
  sender: Party;
  recipients: readonly (Party & { role: Role })[];
  files: readonly LargeFile[];
}

/** Whether its parties are on more than one relay. */
export const crossesRelays = ({ sender, recipients }: Header) =>
  recipients.some(({ relay }) => relay !== sender.relay);

/** The first party of each relay, where there are several relays. */
function firstOfEachRelay(header: Header): Party[] {
  if (!crossesRelays(header)) return [];
  const parties = [header.sender, ...header.recipients];
  return parties.filter((party) => party === parties.find(({ relay }) => relay === party.relay));
}

const malformed = (reason: string) => new CryptoError("MALFORMED", reason);
const hasRepeats = (values: readonly string[]) => values.length > 1 && new Set(values).size !== values.length;

function checkShape(header: Header): void {
  const { kind, id, threadId, parentId, sentAt, recipients, files } = header;
  if (recipients.length === 0) throw malformed("the header names no recipient");
  if (hasRepeats(recipients.map(({ handle, relay }) => `${relay} ${handle}`)))
    throw malformed("the header names a recipient twice");
  if (hasRepeats(files.map((file) => file.id))) throw malformed("the header names a file twice");
  if (parentId !== null && threadId === id) throw malformed("a thread's first message has a parent");
  if (sentAt > LATEST_TIME) throw malformed("the header's time is out of range");
  if (!crossesRelays(header)) return;
  if (kind !== "mail") throw malformed("only mail goes from one relay to another");
  const domains = firstOfEachRelay(header).map(({ domain = "" }) => domain);
  if (!domains.every(isRelayDomain) || hasRepeats(domains))
    throw malformed("each relay in the header must have a domain of its own");
}

/** Writes the current version only. */
export function encodeHeader(header: Header): Uint8Array {
  checkShape(header);
  const writer = new ByteWriter();
  function writeParty(party: Party): void {
    if (party.relay === null) throw malformed("a party has no relay");
    const name = encodeName(party);
    writer.bytes(name, name.length).bytes(party.keyId, HASH_BYTES);
  }
  const flags = header.flags.reduce((bits, flag) => bits | (1 << FLAGS.indexOf(flag)), 0);

  writer
    .uint(ENVELOPE_VERSION, 1)
    .uint(KINDS.indexOf(header.kind) + 1, 1)
    .uint(flags, 1)
    .bytes(idToBytes(header.id), ID_BYTES)
    .bytes(header.nonce, ID_BYTES)
    .bytes(idToBytes(header.threadId), ID_BYTES)
    .bytes(idToBytes(header.parentId ?? NO_PARENT), ID_BYTES)
    .uint(header.sentAt, 8);
  writeParty(header.sender);
  writer.uint(header.recipients.length, 1);
  for (const recipient of header.recipients) {
    writer.uint(ROLES.indexOf(recipient.role) + 1, 1);
    writeParty(recipient);
  }
  writer.uint(header.files.length, 1);
  for (const { id, size, hash } of header.files)
    writer.bytes(idToBytes(id), ID_BYTES).uint(size, 8).bytes(hash, HASH_BYTES);
  for (const { domain = "" } of firstOfEachRelay(header)) writer.name(domain);
  return writer.finish();
}

function readCode<Value>(reader: ByteReader, values: readonly Value[], field: string): Value {
  const code = reader.uint(1);
  const value = values[code - 1];
  if (value === undefined) throw malformed(`the header has the unknown ${field} ${code}`);
  return value;
}

function readFlags(reader: ByteReader): Header["flags"] {
  const bits = reader.uint(1);
  if (bits >> FLAGS.length !== 0) throw malformed("the header has an unknown flag");
  return FLAGS.filter((_, bit) => bits & (1 << bit));
}

/** Parses only: nothing in the result is to be believed before `verifyEnvelope` has passed. */
export function decodeHeader(bytes: Uint8Array): Header {
  const reader = new ByteReader(bytes);
  const version = reader.version([1, ENVELOPE_VERSION], "envelope");
  const readId = () => idToText(reader.bytes(ID_BYTES));
  const readList = <Item>(read: () => Item) => new Array(reader.uint(1)).fill(0).map(read);
  const readFile = () => ({ id: readId(), size: reader.uint(8), hash: reader.bytes(HASH_BYTES) });
  const readParty = () => ({
    handle: reader.name(),
    relay: version === 1 ? null : toHex(reader.bytes(RELAY_ID_BYTES)),
    keyId: reader.bytes(HASH_BYTES),
  });

  const header: Header = {
    version,
    kind: readCode(reader, KINDS, "kind"),
    flags: version === 1 ? [] : readFlags(reader),
    id: readId(),
    nonce: reader.bytes(ID_BYTES),
    threadId: readId(),
    parentId: readId(),
    sentAt: reader.uint(8),
    sender: readParty(),
    recipients: readList(() => ({ role: readCode(reader, ROLES, "role"), ...readParty() })),
    files: version === 1 ? [] : readList(readFile),
  };
  for (const { relay } of firstOfEachRelay(header)) {
    const domain = reader.name();
    for (const party of [header.sender, ...header.recipients])
      if (party.relay === relay) party.domain = domain;
  }
  reader.end();
  if (header.parentId === NO_PARENT) header.parentId = null;
  checkShape(header);
  return header;
}
