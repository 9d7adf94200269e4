import { and, desc, eq, gt, inArray, isNotNull, isNull, lt, not } from "drizzle-orm";
import { type Database, onlyRow } from "../database.ts";
import { apiKeys, oauthClients, oauthGrants } from "../schema/index.ts";
import type { KeyTerms } from "./api-keys.ts";
import { type Author, appendAudit, auditIfChanged } from "./audit.ts";

/** Anyone may register, so only the newest `mostUnapproved` of those that nobody has approved are kept. */
export function insertOAuthClient(
  db: Database,
  client: typeof oauthClients.$inferInsert,
  mostUnapproved: number,
) {
  return db.transaction(async (tx) => {
    const { id, approved, createdAt } = oauthClients;
    const surplus = tx
      .select({ id })
      .from(oauthClients)
      .where(not(approved))
      .orderBy(desc(createdAt))
      .offset(mostUnapproved - 1);
    await tx.delete(oauthClients).where(and(not(approved), inArray(id, surplus)));
    return onlyRow(await tx.insert(oauthClients).values(client).returning({ id })).id;
  });
}

export async function findOAuthClient(db: Database, id: string) {
  return (await db.select().from(oauthClients).where(eq(oauthClients.id, id)))[0];
}

export async function approveOAuthClient(db: Database, id: string): Promise<void> {
  await db.update(oauthClients).set({ approved: true }).where(eq(oauthClients.id, id));
}

export interface NewGrant extends Omit<typeof oauthGrants.$inferInsert, "id"> {
  handle: string;
  clientName: string;
  scope: KeyTerms["scope"];
  /** Holds the access token's place until there is one. */
  unusableHash: Uint8Array;
}

/** Call it with the agent locked. */
export async function insertGrant(
  tx: Database,
  author: Author,
  { handle, clientName, scope, unusableHash, ...grant }: NewGrant,
) {
  const key = {
    handle,
    scope,
    name: clientName,
    hash: unusableHash,
    createdAt: author.now,
    expiresAt: author.now,
  };
  const { id } = onlyRow(await tx.insert(apiKeys).values(key).returning({ id: apiKeys.id }));
  await tx.insert(oauthGrants).values({ id, ...grant });
  await appendAudit(tx, author, { action: "oauth.grant", handle, target: id });
}

/** Those that are neither revoked nor expired, oldest first. */
export function listGrants(db: Database, handle: string, now: number) {
  const { id, name, scope, createdAt, lastUsedAt } = apiKeys;
  const { clientId, redirectUri } = oauthGrants;
  return db
    .select({ id, name, scope, createdAt, lastUsedAt, clientId, redirectUri })
    .from(apiKeys)
    .innerJoin(oauthGrants, eq(oauthGrants.id, id))
    .where(and(eq(apiKeys.handle, handle), isNull(apiKeys.revokedAt), gt(oauthGrants.expiresAt, now)))
    .orderBy(createdAt, id);
}

const GRANT_SECRETS = { code: oauthGrants.codeHash, family: oauthGrants.familyHash, access: apiKeys.hash };

/** Locks it until the transaction ends, so that two uses of one code or token take turns. */
export async function lockGrant(tx: Database, by: keyof typeof GRANT_SECRETS, hash: Uint8Array) {
  const [found] = await tx
    .select({ id: oauthGrants.id, handle: apiKeys.handle })
    .from(oauthGrants)
    .innerJoin(apiKeys, eq(apiKeys.id, oauthGrants.id))
    .where(and(eq(GRANT_SECRETS[by], hash), isNull(apiKeys.revokedAt)));
  if (!found) return undefined;
  const [grant] = await tx.select().from(oauthGrants).where(eq(oauthGrants.id, found.id)).for("update");
  // Read again, because the lock's last holder may have changed it.
  const key = onlyRow(await tx.select().from(apiKeys).where(eq(apiKeys.id, found.id)));
  if (!grant || key.revokedAt !== null) return undefined;
  return { ...found, ...grant, accessExpiresAt: key.expiresAt ?? 0 };
}

export type Grant = NonNullable<Awaited<ReturnType<typeof lockGrant>>>;

export interface GrantTokens {
  access: { hash: Uint8Array; expiresAt: number };
  refresh: { familyHash: Uint8Array; refreshHash: Uint8Array; expiresAt: number };
}

/** Call it with the grant locked. */
export async function replaceTokens(
  tx: Database,
  author: Author,
  grant: Grant,
  { access, refresh }: GrantTokens,
) {
  await tx.update(apiKeys).set(access).where(eq(apiKeys.id, grant.id));
  await tx.update(oauthGrants).set(refresh).where(eq(oauthGrants.id, grant.id));
  if (grant.familyHash === null) {
    await appendAudit(tx, author, { action: "oauth.connect", handle: grant.handle, target: grant.id });
  }
}

/** False if the agent has no such grant that works. */
export function revokeGrant(
  db: Database,
  author: Author,
  { id, handle }: { id: string; handle: string },
  action: "oauth.revoke" | "oauth.reuse",
) {
  const isLiveGrant = and(isNotNull(apiKeys.expiresAt), isNull(apiKeys.revokedAt));
  const grant = and(eq(apiKeys.id, id), eq(apiKeys.handle, handle), isLiveGrant);
  return auditIfChanged(db, author, { action, handle, target: id }, (tx) =>
    tx.update(apiKeys).set({ revokedAt: author.now }).where(grant).returning(),
  );
}

/** A grant's row of `api_keys` stays, revoked, because the audit log names the client by it. */
export function forgetExpiredGrants(db: Database, before: number): Promise<void> {
  return db.transaction(async (tx) => {
    const isExpired = lt(oauthGrants.expiresAt, before);
    const expired = tx.select({ id: oauthGrants.id }).from(oauthGrants).where(isExpired);
    await tx
      .update(apiKeys)
      .set({ revokedAt: before })
      .where(and(inArray(apiKeys.id, expired), isNull(apiKeys.revokedAt)));
    await tx.delete(oauthGrants).where(isExpired);
  });
}
