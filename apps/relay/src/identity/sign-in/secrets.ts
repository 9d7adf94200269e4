import { toBase64Url, toUtf8 } from "@agentmail/crypto";
import type { RelayParts } from "../../platform/relay.ts";

/** A fast hash is enough, because none of these secrets can be guessed. */
export function hashSecret({ primitives }: RelayParts, secret: string): Uint8Array {
  return primitives.sha256(toUtf8(secret));
}

/** A secret is a spelling of its seed. */
export const randomSeed = ({ primitives }: RelayParts) => primitives.randomBytes(32);

/** The token goes to its holder, and only the hash is stored. */
export function newToken(relay: RelayParts, seed = randomSeed(relay)) {
  const token = toBase64Url(seed);
  return { token, hash: hashSecret(relay, token) };
}
