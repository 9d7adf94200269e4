// The loop brake's records. The deliver function does the counting.
import { eq, notBetween, sql } from "drizzle-orm";
import type { Database } from "../database.ts";
import { loopStops, recentSends } from "../schema/index.ts";
import { type Author, appendAudit } from "./audit.ts";
import type { Pair } from "./contacts.ts";

/** Once in each window, however often the agent tries again. */
export function recordLoopStop(db: Database, author: Author, { handle, peer }: Pair, windowMs: number) {
  return db.transaction(async (tx) => {
    const stop = { peer, at: author.now };
    const { length } = await tx
      .insert(loopStops)
      .values({ handle, ...stop })
      .onConflictDoUpdate({
        target: loopStops.handle,
        set: stop,
        setWhere: notBetween(loopStops.at, author.now - windowMs, author.now + windowMs),
      })
      .returning({ handle: loopStops.handle });
    if (length > 0) await appendAudit(tx, author, { action: "message.loop", handle, peers: [peer] });
  });
}

/** The agent's counts start again, so it may go on at once. */
export function releaseLoopBrake(db: Database, author: Author, handle: string): Promise<void> {
  return db.transaction(async (tx) => {
    const [stop] = await tx.delete(loopStops).where(eq(loopStops.handle, handle)).returning();
    if (!stop) return;
    await tx.delete(recentSends).where(eq(recentSends.sender, handle));
    await appendAudit(tx, author, { action: "agent.release", handle, peers: [stop.peer] });
  });
}

/** Removes those from before the window, and those that a wrong clock stamped far ahead. Returns how many. */
export async function forgetRecentSends(
  db: Database,
  now: number,
  windowMs: number,
  limit: number,
): Promise<number> {
  const batch = db
    .select({ row: sql`ctid` })
    .from(recentSends)
    .where(notBetween(recentSends.at, now - windowMs, now + windowMs))
    .limit(limit);
  return (await db.delete(recentSends).where(sql`ctid = any(array${batch})`).returning({ gone: sql`1` }))
    .length;
}
