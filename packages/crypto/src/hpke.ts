// HPKE in base mode (RFC 9180) with DHKEM(X25519, HKDF-SHA256), HKDF-SHA256 and AES-256-GCM.
// Composed here because the `hpke` package is asynchronous and takes 2.7 times the CPU.
import { concat, fromHex, NO_BYTES, toUtf8 } from "./bytes.ts";
import { expand, extract } from "./hkdf.ts";
import { type AgreementKey, KEY_BYTES, NONCE_BYTES, type Primitives } from "./primitives.ts";

const KEM_SUITE = concat(toUtf8("HPKE-v1KEM"), fromHex("0020"));
const HPKE_SUITE = concat(toUtf8("HPKE-v1HPKE"), fromHex("002000010002"));
const MODE_BASE = Uint8Array.of(0);

// The fixed beginnings of LabeledExtract's and LabeledExpand's inputs (§4).
const extractLabel = (suite: Uint8Array, name: string) => concat(suite, toUtf8(name));
const expandLabel = (suite: Uint8Array, name: string, length: number) =>
  concat(Uint8Array.of(0, length), suite, toUtf8(name));

const EAE_PRK = extractLabel(KEM_SUITE, "eae_prk");
const SHARED_SECRET = expandLabel(KEM_SUITE, "shared_secret", KEY_BYTES);
const PSK_ID_HASH = extractLabel(HPKE_SUITE, "psk_id_hash");
const INFO_HASH = extractLabel(HPKE_SUITE, "info_hash");
const SECRET = extractLabel(HPKE_SUITE, "secret");
const KEY = expandLabel(HPKE_SUITE, "key", KEY_BYTES);
const BASE_NONCE = expandLabel(HPKE_SUITE, "base_nonce", NONCE_BYTES);
const EXPORTER = expandLabel(HPKE_SUITE, "exp", KEY_BYTES);
const EXPORTED = expandLabel(HPKE_SUITE, "sec", KEY_BYTES);

interface HpkeBinding {
  info: Uint8Array;
  associated: Uint8Array;
}

/** ExtractAndExpand (§4.1), then KeySchedule (§5.1). It gives the context's secret with each label. */
function schedule(primitives: Primitives, agreed: Uint8Array, kemContext: Uint8Array[], info: Uint8Array) {
  const agreedKey = extract(primitives, NO_BYTES, EAE_PRK, agreed);
  const secret = extract(primitives, expand(primitives, agreedKey, SHARED_SECRET, ...kemContext), SECRET);
  const context = [
    MODE_BASE,
    extract(primitives, NO_BYTES, PSK_ID_HASH),
    extract(primitives, NO_BYTES, INFO_HASH, info),
  ];
  return (label: Uint8Array) => expand(primitives, secret, label, ...context);
}

/** SetupBaseS (§5.1.1). */
function setUpSender(primitives: Primitives, recipientPublicKey: Uint8Array, info: Uint8Array) {
  const ephemeral = primitives.ephemeralKey();
  const kemContext = [ephemeral.publicKey, recipientPublicKey];
  const derive = schedule(primitives, ephemeral.agree(recipientPublicKey), kemContext, info);
  return { encapsulated: ephemeral.publicKey, derive };
}

/** SetupBaseR (§5.1.1). */
function setUpReceiver(
  primitives: Primitives,
  recipient: AgreementKey,
  encapsulated: Uint8Array,
  info: Uint8Array,
) {
  return schedule(primitives, recipient.agree(encapsulated), [encapsulated, recipient.publicKey], info);
}

/** Single-shot (§6.1). Returns the encapsulated key followed by the ciphertext. */
export function hpkeSeal(
  primitives: Primitives,
  recipientPublicKey: Uint8Array,
  { info, associated }: HpkeBinding,
  plaintext: Uint8Array,
): Uint8Array {
  const { encapsulated, derive } = setUpSender(primitives, recipientPublicKey, info);
  const nonce = derive(BASE_NONCE).slice(0, NONCE_BYTES);
  return concat(encapsulated, primitives.encrypt(derive(KEY), nonce, associated, plaintext));
}

/** Null when the ciphertext was not sealed to this key with this binding. */
export function hpkeOpen(
  primitives: Primitives,
  recipient: AgreementKey,
  { info, associated }: HpkeBinding,
  sealed: Uint8Array,
): Uint8Array | null {
  const derive = setUpReceiver(primitives, recipient, sealed.subarray(0, KEY_BYTES), info);
  const nonce = derive(BASE_NONCE).slice(0, NONCE_BYTES);
  return primitives.decrypt(derive(KEY), nonce, associated, sealed.subarray(KEY_BYTES));
}

/** A context that only exports. Its own key and nonce are never derived, so it has no counter to repeat. */
export function senderExporter(primitives: Primitives, recipientPublicKey: Uint8Array, info: Uint8Array) {
  const { encapsulated, derive } = setUpSender(primitives, recipientPublicKey, info);
  return { encapsulated, exporter: derive(EXPORTER) };
}

export function receiverExporter(
  primitives: Primitives,
  recipient: AgreementKey,
  encapsulated: Uint8Array,
  info: Uint8Array,
): Uint8Array {
  return setUpReceiver(primitives, recipient, encapsulated, info)(EXPORTER);
}

/** Export (§5.3), of 32 bytes. */
export function hpkeExport(
  primitives: Primitives,
  exporter: Uint8Array,
  ...context: Uint8Array[]
): Uint8Array {
  return expand(primitives, exporter, EXPORTED, ...context);
}
