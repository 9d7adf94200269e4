// The loop brake's records. The deliver function does the counting.
import { eq, notBetween } from "drizzle-orm";
import type { Database } from "../database.ts";
import { loopStops, recentSends } from "../schema/index.ts";
import { type Author, appendAudit, auditIfChanged } from "./audit.ts";
import type { Pair } from "./contacts.ts";
import { deleteSome } from "./delete-some.ts";

/** Once in each window, however often the agent tries again. */
export function recordLoopStop(db: Database, author: Author, { handle, peer }: Pair, windowMs: number) {
  const stop = { peer, at: author.now };
  const setWhere = notBetween(loopStops.at, author.now - windowMs, author.now + windowMs);
  const renewal = { target: loopStops.handle, set: stop, setWhere };
  const row = { handle, ...stop };
  return auditIfChanged(db, author, { action: "message.loop", handle, peers: [peer] }, (tx) =>
    tx.insert(loopStops).values(row).onConflictDoUpdate(renewal).returning(),
  );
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
export const forgetRecentSends = (db: Database, now: number, windowMs: number, limit: number) =>
  deleteSome(db, recentSends, notBetween(recentSends.at, now - windowMs, now + windowMs), limit);
