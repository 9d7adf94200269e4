import { toHex } from "@agentmail/crypto";

const DIGITS = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";

/** The seed has 256 bits, which take 43 digits in base 62. */
export function apiKeyFrom(seed: Uint8Array, prefix = "am_live_"): string {
  let rest = BigInt(`0x${toHex(seed)}`);
  let key = prefix;
  for (let written = 0; written < 43; written++, rest /= 62n) key += DIGITS[Number(rest % 62n)];
  return key;
}
