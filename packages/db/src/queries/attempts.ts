// What an earlier attempt at a request made, found by the hash of its secret.
import { eq } from "drizzle-orm";
import type { Database } from "../database.ts";
import { apiKeys, invitations, loginLinks, pairings, sessions } from "../schema/index.ts";

export async function findApiKeyByHash(db: Database, hash: Uint8Array) {
  const { id, handle, revokedAt, endsAt } = apiKeys;
  return (await db.select({ id, handle, revokedAt, endsAt }).from(apiKeys).where(eq(apiKeys.hash, hash)))[0];
}

export async function findPairingByHash(db: Database, hash: Uint8Array) {
  return (await db.select().from(pairings).where(eq(pairings.hash, hash)))[0];
}

const TOKENS = { invitation: invitations, link: loginLinks, session: sessions };

export async function findTokenExpiry(db: Database, kind: keyof typeof TOKENS, hash: Uint8Array) {
  const table = TOKENS[kind];
  return (await db.select({ at: table.expiresAt }).from(table).where(eq(table.hash, hash)))[0]?.at;
}
