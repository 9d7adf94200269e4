import { and, eq, isNull, lte, sql } from "drizzle-orm";
import { type Database, onlyRow } from "../database.ts";
import { evenWhenFull, transactEvenWhenFull } from "../reserve.ts";
import { toTimestamp } from "../schema/columns.ts";
import { copies, mailboxes } from "../schema/index.ts";
import type { Author } from "./audit.ts";
import { callFunction } from "./call-function.ts";

interface Selection {
  handle: string;
  ids: readonly string[];
}

/** Ends the unread state of received copies. Returns how many changed. */
export function markCopies(db: Database, { actor, now }: Author, marking: Selection & { read: boolean }) {
  return callFunction<number>(db, "mark_copies", { actor, now: toTimestamp(now), ...marking });
}

interface Discarding extends Selection {
  action: "message.delete" | "message.expire" | "message.evict";
  /** Only the sent or only the received copies; null for both. */
  outgoing: boolean | null;
  /** Spares a copy that was read at or after this time. */
  sparesReadSince: string | null;
}

/** Deletes live copies and frees their quota. Returns how many went, which may be only the first few. */
export function discardCopies(db: Database, { actor, now }: Author, discarding: Discarding) {
  return callFunction<number>(db, "discard_copies", { actor, now: toTimestamp(now), ...discarding });
}

export async function deleteCopy(db: Database, author: Author, handle: string, id: string) {
  const selection = { handle, ids: [id], outgoing: null, sparesReadSince: null };
  const discard = (on: Database) => discardCopies(on, author, { ...selection, action: "message.delete" });
  if ((await evenWhenFull(db, discard)) > 0) return "deleted";
  const remains = await db.$count(copies, and(eq(copies.messageId, id), eq(copies.handle, handle)));
  return remains > 0 ? "already_deleted" : "not_found";
}

/** Holds off every delivery to and from the mailbox until the transaction ends. Returns its last number. */
export async function lockMailbox(tx: Database, handle: string): Promise<number> {
  await tx.execute(sql`set local lock_timeout = '3s'`);
  const box = eq(mailboxes.handle, handle);
  return onlyRow(
    await tx.select({ lastSeq: mailboxes.lastSeq }).from(mailboxes).where(box).for("no key update"),
  ).lastSeq;
}

const EMPTYING_BATCH = 200;

/** Deletes an agent's mail up to `lastSeq`, a batch to a transaction. `last` runs in the one that leaves none. */
export async function emptyMailbox(
  db: Database,
  author: Author,
  { handle, lastSeq = Number.MAX_SAFE_INTEGER }: { handle: string; lastSeq?: number },
  last?: (tx: Database) => Promise<void>,
): Promise<void> {
  const live = and(eq(copies.handle, handle), isNull(copies.deletedAt), lte(copies.seq, lastSeq));
  const someLive = (tx: Database, limit: number) =>
    tx.select({ id: copies.messageId }).from(copies).where(live).limit(limit);
  for (let emptied = false; !emptied; ) {
    emptied = await transactEvenWhenFull(db, async (tx) => {
      // It locks this mailbox, in order with the senders', even when it has nothing to delete.
      const ids = (await someLive(tx, EMPTYING_BATCH)).map(({ id }) => id);
      const selection = { handle, ids, outgoing: null, sparesReadSince: null };
      await discardCopies(tx, author, { ...selection, action: "message.delete" });
      if ((await someLive(tx, 1)).length > 0) return false;
      await tx.execute(sql`set local lock_timeout = '3s'`);
      await last?.(tx);
      return true;
    });
    // The embedded database runs on the relay's own thread, so other requests need a turn.
    await new Promise((resolve) => setImmediate(resolve));
  }
}
