import { eq, sql } from "drizzle-orm";
import { type Database, onlyRow, perDatabase } from "../database.ts";
import { inLines } from "../lines.ts";
import { transactEvenWhenFull } from "../reserve.ts";
import { agents } from "../schema/index.ts";
import { type Author, appendAudit } from "./audit.ts";

export type UnlockAttempt =
  { allowed: true; attemptsLeft: number } | { allowed: false; blockedUntil: number };

const blockOf = perDatabase((db) =>
  db
    .select({ until: agents.unlockBlockedUntil })
    .from(agents)
    .where(eq(agents.handle, sql.placeholder("handle")))
    .prepare("unlock_block"),
);

interface Guess {
  author: Author;
  handle: string;
  rule: { attempts: number; lockoutMs: number };
  /** Whether a lock-out with this end holds now. */
  isInForce(until: number): boolean;
}

async function count(db: Database, { author, handle, rule, isInForce }: Guess): Promise<UnlockAttempt> {
  // Without the lock first, so that a blocked guesser costs no transaction.
  const { until } = onlyRow(await blockOf(db).execute({ handle }));
  if (until !== null && isInForce(until)) return { allowed: false, blockedUntil: until };

  return transactEvenWhenFull(db, async (tx) => {
    const agent = eq(agents.handle, handle);
    const { attempts, blockedUntil } = onlyRow(
      await tx
        .select({ attempts: agents.unlockAttempts, blockedUntil: agents.unlockBlockedUntil })
        .from(agents)
        .where(agent)
        .for("no key update"),
    );
    if (blockedUntil !== null && isInForce(blockedUntil)) return { allowed: false, blockedUntil };

    const unlockAttempts = (blockedUntil === null ? attempts : 0) + 1;
    const attemptsLeft = rule.attempts - unlockAttempts;
    const unlockBlockedUntil = attemptsLeft > 0 ? null : author.now + rule.lockoutMs;
    await tx.update(agents).set({ unlockAttempts, unlockBlockedUntil }).where(agent);
    await appendAudit(tx, author, { action: "keychain.attempt", handle });
    return { allowed: true, attemptsLeft };
  });
}

/**
 * Counts an attempt as wrong before it is tried, so that guesses sent in parallel gain nothing. They go in turn, or
 * they would wait for the agent's lock on every connection of the pool.
 */
export const countUnlockAttempt = inLines(({ handle }: Guess) => handle, count);

export function recordUnlock(db: Database, author: Author, handle: string): Promise<void> {
  return transactEvenWhenFull(db, async (tx) => {
    await tx
      .update(agents)
      .set({ unlockAttempts: 0, unlockBlockedUntil: null })
      .where(eq(agents.handle, handle));
    await appendAudit(tx, author, { action: "keychain.unlock", handle });
  });
}

/** Ends every unlock so far, on every relay, and any that is under way. */
export function recordLock(db: Database, author: Author, handle: string): Promise<void> {
  return db.transaction(async (tx) => {
    await tx
      .update(agents)
      .set({ lockGeneration: sql`${agents.lockGeneration} + 1` })
      .where(eq(agents.handle, handle));
    await appendAudit(tx, author, { action: "keychain.lock", handle });
  });
}
