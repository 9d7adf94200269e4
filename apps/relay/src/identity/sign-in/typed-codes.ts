// Secrets that a person may have to type: recovery codes and pairing codes.
import type { Relay } from "../../platform/relay.ts";
import { hashSecret } from "./secrets.ts";

/** Of five bits each. A hundred bits cannot be guessed, so a code needs no name and no limit on attempts. */
const CHARACTERS = 20;
/** Crockford's base 32, which has no letter that is mistaken for a digit. */
const DIGITS = "0123456789ABCDEFGHJKMNPQRSTVWXYZ";

export function codeFrom(seed: Uint8Array): string {
  return Array.from(seed.subarray(0, CHARACTERS), (byte) => DIGITS[byte % DIGITS.length])
    .join("")
    .replace(/(.{5})(?!$)/g, "$1-");
}

/** However it was copied: in either case, with any separators, and with O, I or L for a digit. */
export function hashCode(relay: Relay, code: string): Uint8Array {
  const characters = code
    .normalize("NFKC")
    .toUpperCase()
    .replace(/[^0-9A-Z]/g, "");
  return hashSecret(relay, characters.replaceAll("O", "0").replace(/[IL]/g, "1"));
}
