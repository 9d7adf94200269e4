import { type Author, type Database, findApiKeyByHash, insertApiKey, type KeyTerms } from "@agentmail/db";
import { apiKeyFrom, formatAddress, type IssuedApiKey, MailError } from "@agentmail/protocol";
import type { Relay } from "../platform/relay.ts";
import { hashSecret, randomSeed } from "./sign-in/secrets.ts";

const API_KEY = /^am_live_[0-9A-Za-z]{43}$/;

export function isApiKey(text: string): boolean {
  return API_KEY.test(text);
}

export const TOKEN_PREFIX = "am_acct_";
export const isAccountToken = (text = "") => text.startsWith(TOKEN_PREFIX);

/** The key that an earlier attempt made from this seed. */
export async function findIssuedKey(relay: Relay, seed: Uint8Array): Promise<IssuedApiKey | undefined> {
  const apiKey = apiKeyFrom(seed);
  const found = await findApiKeyByHash(relay.db, hashSecret(relay, apiKey));
  if (found?.revokedAt || (found?.endsAt ?? Number.POSITIVE_INFINITY) <= relay.clock())
    throw new MailError(
      "NOT_FOUND",
      "That key was made, and has been revoked since, or has expired. Make a new one.",
    );
  return found && presentIssued(relay, found.handle, { apiKey, apiKeyId: found.id });
}

/** Call it in a transaction. The key in the result exists nowhere else. */
export async function issueApiKey(
  relay: Relay,
  tx: Database,
  by: Author,
  handle: string,
  terms: KeyTerms,
  seed = randomSeed(relay),
) {
  const apiKey = apiKeyFrom(seed);
  const hash = hashSecret(relay, apiKey);
  return { apiKey, apiKeyId: await insertApiKey(tx, by, { ...terms, handle, hash, hint: apiKey.slice(-4) }) };
}

export const presentIssued = (
  { domains }: Relay,
  handle: string,
  key: { apiKey: string; apiKeyId: string },
): IssuedApiKey => ({
  handle,
  address: formatAddress(handle, domains),
  id: key.apiKeyId,
  api_key: key.apiKey,
});
