export { equalBytes as sameBytes } from "@noble/ciphers/utils.js";
export { bytesToHex as toHex, concatBytes as concat, hexToBytes as fromHex } from "@noble/hashes/utils.js";

const encoder = new TextEncoder();
// Without ignoreBOM the decoder drops a leading U+FEFF, which may be part of the sender's text.
const decoder = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });

export const NO_BYTES: Uint8Array = new Uint8Array(0);

export function toUtf8(text: string): Uint8Array {
  return encoder.encode(text);
}

/** Throws a TypeError on bytes that are not UTF-8. */
export function fromUtf8(bytes: Uint8Array): string {
  return decoder.decode(bytes);
}

export function toBase64(bytes: Uint8Array): string {
  let binary = "";
  // In pieces, because a call takes only so many arguments.
  for (let at = 0; at < bytes.length; at += 8_192) {
    binary += Reflect.apply(String.fromCharCode, null, bytes.subarray(at, at + 8_192));
  }
  return btoa(binary);
}

export function toBase64Url(bytes: Uint8Array): string {
  return toBase64(bytes).replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
}

/** Takes either alphabet, with or without padding. Throws on anything else. */
export function fromBase64(text: string): Uint8Array<ArrayBuffer> {
  const binary = atob(text.replaceAll("-", "+").replaceAll("_", "/"));
  const bytes = new Uint8Array(binary.length);
  for (let at = 0; at < bytes.length; at++) bytes[at] = binary.charCodeAt(at);
  return bytes;
}

/** A domain label. The NUL keeps one label from being the start of another. */
export function label(purpose: string, version: 1 | 2 = 1): Uint8Array {
  return toUtf8(`agentmail/v${version}/${purpose}\0`);
}
