import { concat, fromHex, label, toHex } from "./bytes.ts";
import { encodeName, type StoredName } from "./party.ts";
import type { Primitives } from "./primitives.ts";

export const ID_BYTES = 16;
const ID_LABELS = { withoutRelay: label("message-id"), withRelay: label("message-id", 2) };

export function idToText(id: Uint8Array): string {
  const hex = toHex(id);
  return `${hex.slice(0, 8)}-${hex.slice(8, 12)}-${hex.slice(12, 16)}-${hex.slice(16, 20)}-${hex.slice(20)}`;
}

export function idToBytes(id: string): Uint8Array {
  return fromHex(id.replaceAll("-", ""));
}

/**
 * A version 8 UUID (RFC 9562 §5.8) that only `sender` can arrive at, so nobody can claim another's id. Only mail's
 * names the relay: a bridge gives out ids before it seals, without asking its relay, and its kinds never leave that one.
 */
export function deriveMessageId(
  primitives: Primitives,
  kind: string,
  sender: StoredName,
  nonce: Uint8Array,
): string {
  const relay = kind === "mail" ? sender.relay : null;
  const purpose = relay === null ? ID_LABELS.withoutRelay : ID_LABELS.withRelay;
  const hash = primitives.sha256(concat(purpose, encodeName({ handle: sender.handle, relay }), nonce));
  hash[6] = ((hash[6] ?? 0) & 0x0f) | 0x80;
  hash[8] = ((hash[8] ?? 0) & 0x3f) | 0x80;
  return idToText(hash.slice(0, ID_BYTES));
}
