import { and, eq, not } from "drizzle-orm";
import type { Database } from "../database.ts";
import { apiKeys, fileLinks } from "../schema/index.ts";
import { deleteSome } from "./delete-some.ts";
import { type Span, within } from "./span.ts";

export async function insertFileLink(db: Database, link: typeof fileLinks.$inferInsert): Promise<void> {
  await db.insert(fileLinks).values(link);
}

export async function findFileLink(db: Database, hash: Uint8Array, unexpired: Span) {
  const [link] = await db
    .select({ sealed: fileLinks.sealed, keyHash: apiKeys.hash })
    .from(fileLinks)
    .innerJoin(apiKeys, eq(apiKeys.id, fileLinks.apiKeyId))
    .where(and(eq(fileLinks.hash, hash), within(fileLinks.expiresAt, unexpired)));
  return link;
}

/** Returns whether this call changed it, so of two uploads at one link only one begins. */
export async function markFileLink(db: Database, hash: Uint8Array, used: boolean): Promise<boolean> {
  const changed = await db
    .update(fileLinks)
    .set({ used })
    .where(and(eq(fileLinks.hash, hash), eq(fileLinks.used, !used)))
    .returning({ used: fileLinks.used });
  return changed.length > 0;
}

export function forgetFileLinks(db: Database, unexpired: Span, limit: number) {
  const live = within(fileLinks.expiresAt, unexpired);
  return deleteSome(db, fileLinks, live && not(live), limit);
}
