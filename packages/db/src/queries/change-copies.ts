import { and, eq, inArray, isNull, lte, sql } from "drizzle-orm";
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

/** Ends the unread state of received copies. Returns how many receipts it queued for other relays. */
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

/** Deletes nothing if any id is `unknown`. One that was deleted before is not, and is not counted either. */
export async function deleteCopies(db: Database, author: Author, { handle, ids }: Selection) {
  const findHeld = () =>
    db
      .select({ id: copies.messageId, deletedAt: copies.deletedAt })
      .from(copies)
      .where(and(inArray(copies.messageId, ids), eq(copies.handle, handle)));
  const liveAmong = (held: Awaited<ReturnType<typeof findHeld>>) => [
    ...new Set(held.flatMap(({ id, deletedAt }) => (deletedAt === null ? id : []))),
  ];
  const held = await findHeld();
  const unknown = ids.filter((wanted) => !held.some(({ id }) => id === wanted));
  if (unknown.length > 0) return { deleted: 0, unknown };

  for (let live = liveAmong(held); live.length > 0; live = liveAmong(await findHeld())) {
    const selection = { handle, ids: live, outgoing: null, sparesReadSince: null };
    await evenWhenFull(db, (on) => discardCopies(on, author, { ...selection, action: "message.delete" }));
    // It stops early only between two messages.
    if (live.length === 1) break;
  }
  return { deleted: liveAmong(held).length, unknown };
}

interface Update {
  handle: string;
  id: string;
  unread: boolean | null;
  keep: boolean | null;
  mostKept: number;
  quota: number;
}

export function updateCopy(db: Database, { actor, now }: Author, update: Update) {
  type Outcome = "updated" | "not_found" | "not_received" | "too_many_kept";
  return callFunction<Outcome>(db, "update_copy", { actor, now: toTimestamp(now), ...update });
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
