import { and, eq, gt, isNull } from "drizzle-orm";
import type { Database } from "../database.ts";
import { agents } from "../schema/index.ts";

/** The keyrings that ENCRYPTION_KEY opens, by handle. */
export function listServerKeyrings(db: Database, after: string, limit: number) {
  return db
    .select({ handle: agents.handle, wrapped: agents.wrappedKeyring })
    .from(agents)
    .where(and(gt(agents.handle, after), eq(agents.custody, "server"), isNull(agents.deletedAt)))
    .orderBy(agents.handle)
    .limit(limit);
}
