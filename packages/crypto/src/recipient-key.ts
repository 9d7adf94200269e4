// A message's content key, wrapped for one recipient. One key agreement serves many messages, and each still opens alone.
import { concat, label, NO_BYTES, sameBytes, toHex } from "./bytes.ts";
import { SINGLE_USE_NONCE } from "./envelope.ts";
import { hpkeExport, hpkeOpen, receiverExporter, senderExporter } from "./hpke.ts";
import type { Identity } from "./keyring.ts";
import type { Name } from "./party.ts";
import { KEY_BYTES, type Primitives, TAG_BYTES } from "./primitives.ts";

/** HPKE with X25519, HKDF-SHA256 and AES-256-GCM. */
const SUITE = Uint8Array.of(1);
export const RECIPIENT_KEY_BYTES = SUITE.length + KEY_BYTES + KEY_BYTES + TAG_BYTES;

const CONTEXT_INFO = concat(label("recipient-context", 2), SUITE);
const EXPORT_LABEL = label("recipient-key", 2);
const VERSION_1_LABEL = label("recipient-key");

const LONGEST_USE_MS = 3_600_000;
/** For the whole process, in each direction. A context takes about 400 bytes. */
const MOST_CONTEXTS = 5_000;

/** Each hangs on its holder's private keys, and so goes with them when the keychain locks. Forgetting costs only an agreement. */
class Contexts<Context> {
  private byHolder = new WeakMap<Identity, Map<string, Context>>();
  private added = 0;

  get(holder: Identity, name: string): Context | undefined {
    return this.byHolder.get(holder)?.get(name);
  }

  set(holder: Identity, name: string, context: Context): void {
    if (this.added === MOST_CONTEXTS) [this.byHolder, this.added] = [new WeakMap(), 0];
    this.added++;
    this.byHolder.set(holder, (this.byHolder.get(holder) ?? new Map()).set(name, context));
  }
}

const sending = new Contexts<{ encPub: Uint8Array; madeAt: number } & ReturnType<typeof senderExporter>>();
const receiving = new Contexts<Uint8Array>();

/** What a wrap is bound to. The commitment names the content key, so no wrapping key encrypts two different ones. */
export interface Binding {
  headerHash: Uint8Array;
  commitment: Uint8Array;
}

const wrapKeyOf = (primitives: Primitives, exporter: Uint8Array, { headerHash, commitment }: Binding) =>
  hpkeExport(primitives, exporter, EXPORT_LABEL, headerHash, commitment);

interface Route {
  sender: Identity;
  recipient: Name & { encPub: Uint8Array };
  now: number;
}

function contextFor(primitives: Primitives, { sender, recipient: { handle, relay, encPub }, now }: Route) {
  const name = `${handle} ${relay}`;
  const kept = sending.get(sender, name);
  if (kept && sameBytes(kept.encPub, encPub) && kept.madeAt <= now && now < kept.madeAt + LONGEST_USE_MS)
    return kept;
  // Copied, because it may be a slice of a much larger buffer.
  const copy = Uint8Array.from(encPub);
  const made = { encPub: copy, madeAt: now, ...senderExporter(primitives, encPub, CONTEXT_INFO) };
  sending.set(sender, name, made);
  return made;
}

export function wrapForRecipient(
  primitives: Primitives,
  route: Route,
  binding: Binding,
  contentKey: Uint8Array,
) {
  const { encapsulated, exporter } = contextFor(primitives, route);
  const wrapKey = wrapKeyOf(primitives, exporter, binding);
  const sealed = primitives.encrypt(wrapKey, SINGLE_USE_NONCE, binding.headerHash, contentKey);
  return concat(SUITE, encapsulated, sealed);
}

/** Null unless it was wrapped for this key and this binding. */
export function unwrapAsRecipient(
  primitives: Primitives,
  reader: Identity,
  binding: Binding,
  sealedKey: Uint8Array,
) {
  if (sealedKey.length !== RECIPIENT_KEY_BYTES || sealedKey[0] !== SUITE[0]) return null;
  const encapsulated = sealedKey.subarray(SUITE.length, SUITE.length + KEY_BYTES);
  const name = toHex(encapsulated);
  const kept = receiving.get(reader, name);
  const exporter = kept ?? receiverExporter(primitives, reader.agreement, encapsulated, CONTEXT_INFO);
  const wrapKey = wrapKeyOf(primitives, exporter, binding);
  if (!kept) receiving.set(reader, name, exporter);
  const sealed = sealedKey.subarray(SUITE.length + KEY_BYTES);
  return primitives.decrypt(wrapKey, SINGLE_USE_NONCE, binding.headerHash, sealed);
}

/** Version 1 made a key agreement for each message. */
export function unwrapVersion1(
  primitives: Primitives,
  reader: Identity,
  { headerHash }: Binding,
  sealedKey: Uint8Array,
) {
  const info = concat(VERSION_1_LABEL, headerHash);
  return hpkeOpen(primitives, reader.agreement, { info, associated: NO_BYTES }, sealedKey);
}
