import { and, eq, isNull, sql } from "drizzle-orm";
import { type Database, onlyRow, perDatabase } from "../database.ts";
import { toTimestamp } from "../schema/columns.ts";
import { agents, apiKeys } from "../schema/index.ts";
import { liveAgent } from "./agents.ts";
import { type Author, appendAudit } from "./audit.ts";

export type KeyTerms = Pick<typeof apiKeys.$inferInsert, "name" | "scope" | "endsAt">;

/** Without the rows that stand for OAuth grants. */
const liveKeysOf = (handle: string) =>
  and(eq(apiKeys.handle, handle), isNull(apiKeys.revokedAt), isNull(apiKeys.expiresAt));

/** The keys that are not revoked, oldest first. */
export function listApiKeys(db: Database, handle: string) {
  const { id, name, hint, createdAt, lastUsedAt, scope, endsAt } = apiKeys;
  return db
    .select({ id, name, hint, createdAt, lastUsedAt, scope, endsAt })
    .from(apiKeys)
    .where(liveKeysOf(handle))
    .orderBy(createdAt, id);
}

/** Until the transaction ends, nobody else deletes the agent or adds a key to it. False if it is deleted. */
export async function lockAgent(tx: Database, handle: string): Promise<boolean> {
  const agent = tx.select({ handle: agents.handle }).from(agents).where(liveAgent(handle));
  return (await agent.for("no key update")).length > 0;
}

/** Call it in a transaction. Returns the key's id. */
export async function insertApiKey(
  tx: Database,
  author: Author,
  key: KeyTerms & { handle: string; hash: Uint8Array; hint: string },
): Promise<string> {
  const { id } = onlyRow(
    await tx
      .insert(apiKeys)
      .values({ ...key, createdAt: author.now })
      .returning({ id: apiKeys.id }),
  );
  await appendAudit(tx, author, { action: "api_key.create", handle: key.handle, target: id });
  return id;
}

/** Returns the key's terms, or undefined if the agent has no such key that works. */
export function revokeApiKey(
  db: Database,
  author: Author,
  handle: string,
  id: string,
  action: "api_key.revoke" | "api_key.rotate" = "api_key.revoke",
) {
  return db.transaction(async (tx) => {
    const [revoked] = await tx
      .update(apiKeys)
      .set({ revokedAt: author.now })
      .where(and(eq(apiKeys.id, id), liveKeysOf(handle)))
      .returning({ name: apiKeys.name, scope: apiKeys.scope, endsAt: apiKeys.endsAt });
    if (revoked) await appendAudit(tx, author, { action, handle, target: id });
    return revoked;
  });
}

const keyUse = perDatabase((db) =>
  db
    .update(apiKeys)
    .set({ lastUsedAt: sql`${sql.placeholder("now")}` })
    .where(eq(apiKeys.id, sql.placeholder("id")))
    .prepare("key_use"),
);

export async function recordKeyUse(db: Database, id: string, now: number): Promise<void> {
  await keyUse(db).execute({ id, now: toTimestamp(now) });
}
