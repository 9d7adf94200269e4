// The payload of a push (RFC 8291). It says nothing, but some services drop a push that has none. Loaded on first use.
import { ByteWriter, concat, fromBase64, toUtf8 } from "@agentmail/crypto";
import type { PushKeys } from "@agentmail/protocol";
import { p256 } from "@noble/curves/nist.js";
import { hkdf } from "@noble/hashes/hkdf.js";
import { sha256 } from "@noble/hashes/sha2.js";
import type { Relay } from "../../platform/relay.ts";

const RECORD_BYTES = 4096;
/** An empty JSON object, and the mark of the last record. */
const RECORD = toUtf8("{}\x02");

export const isPushKey = ({ p256dh }: PushKeys) => p256.utils.isValidPublicKey(fromBase64(p256dh), false);

export async function encryptPayload({ primitives }: Relay, keys: PushKeys): Promise<Uint8Array> {
  const [theirs, salt] = [fromBase64(keys.p256dh), primitives.randomBytes(16)];
  const secret = p256.utils.randomSecretKey();
  const ours = p256.getPublicKey(secret, false);
  const shared = p256.getSharedSecret(secret, theirs).subarray(1);
  const material = hkdf(
    sha256,
    shared,
    fromBase64(keys.auth),
    concat(toUtf8("WebPush: info\0"), theirs, ours),
    32,
  );
  const derive = (purpose: string, length: number) =>
    Uint8Array.from(hkdf(sha256, material, salt, toUtf8(`Content-Encoding: ${purpose}\0`), length));
  const key = await crypto.subtle.importKey("raw", derive("aes128gcm", 16), "AES-GCM", false, ["encrypt"]);
  const sealed = await crypto.subtle.encrypt(
    { name: "AES-GCM", iv: derive("nonce", 12) },
    key,
    Uint8Array.from(RECORD),
  );
  const lengths = new ByteWriter().uint(RECORD_BYTES, 4).uint(ours.length, 1).finish();
  return concat(salt, lengths, ours, new Uint8Array(sealed));
}
