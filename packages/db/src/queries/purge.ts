// Each function does one batch, so that no lock is held for long.
import { and, eq, inArray, isNotNull, isNull, lt, not, notExists, notInArray, or, sql } from "drizzle-orm";
import { type Database, selectOne } from "../database.ts";
import { evenWhenFull, transactEvenWhenFull } from "../reserve.ts";
import { toTimestamp } from "../schema/columns.ts";
import {
  agents,
  attachments,
  copies,
  idempotencyRecords,
  messages,
  outbox,
  spentIds,
} from "../schema/index.ts";
import type { Author } from "./audit.ts";
import { discardCopies } from "./change-copies.ts";
import { recordChore } from "./chores.ts";

export interface Cutoffs {
  unreadBefore: number;
  readBefore: number;
}

export interface ExpiredCopies {
  handle: string;
  outgoing: boolean;
  ids: string[];
}

/** Up to `limit` unread and as many read copies, grouped by mailbox, from all but the `skipped` ones. */
export function findExpiredCopies(db: Database, cutoffs: Cutoffs, limit: number, skipped: string[] = []) {
  const live = () =>
    db.select({ handle: copies.handle, outgoing: copies.outgoing, id: copies.messageId }).from(copies);
  const notRenewedSince = (time: number) => or(isNull(copies.renewedAt), lt(copies.renewedAt, time));
  const wanted = and(
    isNull(copies.deletedAt),
    not(copies.keep),
    notRenewedSince(cutoffs.readBefore),
    notInArray(copies.handle, skipped),
    sql`not agentmail.lasts_as_task(${copies.messageId}, ${copies.handle}, ${copies.outgoing}, ${copies.sender},
      ${toTimestamp(cutoffs.readBefore)})`,
  );
  const unread = live()
    .where(
      and(
        wanted,
        isNull(copies.readAt),
        lt(copies.receivedAt, cutoffs.unreadBefore),
        notRenewedSince(cutoffs.unreadBefore),
      ),
    )
    .orderBy(copies.receivedAt)
    .limit(limit);
  const read = live()
    .where(and(wanted, lt(copies.readAt, cutoffs.readBefore)))
    .orderBy(copies.readAt)
    .limit(limit);
  return db
    .select({
      handle: sql<string>`handle`,
      outgoing: sql<boolean>`outgoing`,
      ids: sql<string[]>`array_agg(message_id::text)`,
    })
    .from(sql`(${unread} union all ${read}) as expired`)
    .groupBy(sql`handle, outgoing`);
}

/** A copy that was read after it was found has a new lease, and stays. */
export function expireCopies(db: Database, author: Author, expired: ExpiredCopies, cutoffs: Cutoffs) {
  const sparesReadSince = toTimestamp(cutoffs.readBefore);
  return evenWhenFull(db, (on) =>
    discardCopies(on, author, { ...expired, action: "message.expire", sparesReadSince }),
  );
}

/** Erases the keys of deleted copies, and then those of their messages to which no key is left. */
export function eraseDeleted(db: Database, now: number, limit: number) {
  return transactEvenWhenFull(db, async (tx) => {
    // Two relays erasing a message's last two keys at once would each see the other's, and keep it for ever.
    await recordChore(tx, "erase", now);
    // What still waits for another relay goes once it has left.
    const isQueued = sql`(select true from ${outbox} o where o.message_id = ${copies.messageId} and o.kind = 'mail' and o.done_at is null limit 1)`;
    const erasable = and(isNotNull(copies.deletedAt), isNotNull(copies.sealedKey), sql`${isQueued} is null`);
    const batch = tx
      .select({ id: copies.messageId })
      .from(copies)
      .where(erasable)
      .orderBy(copies.deletedAt)
      .limit(limit);
    const keys = await tx
      .update(copies)
      .set({ sealedKey: null })
      .where(and(erasable, inArray(copies.messageId, batch)))
      .returning({ id: copies.messageId, sender: copies.sender });
    if (keys.length === 0) return { keys: 0, messages: 0 };

    const remainingKey = tx
      .select({ found: sql`1` })
      .from(copies)
      .where(and(eq(copies.messageId, messages.id), isNotNull(copies.sealedKey)));
    const erased = await tx
      .delete(messages)
      .where(and(inArray(messages.id, [...new Set(keys.map(({ id }) => id))]), notExists(remainingKey)))
      .returning({ id: messages.id });
    const itsRows = and(
      inArray(
        outbox.messageId,
        erased.map(({ id }) => id),
      ),
      eq(outbox.kind, "mail"),
      isNotNull(outbox.doneAt),
    );
    await tx.update(outbox).set({ kind: "erased", sealedKey: null }).where(itsRows);
    const gone = keys.filter((key) => erased.some(({ id }) => id === key.id));
    await tx.execute(sql`insert into ${spentIds}
      select id from unnest(${sql.param(gone.map(({ id }) => id))}::uuid[], ${sql.param(gone.map(({ sender }) => sender))}::text[])
        as gone (id, sender)
      where (select ${agents.custody} from ${agents} where ${agents.handle} = sender) <> 'server' and strpos(sender, '@') = 0
      on conflict do nothing`);
    return { keys: keys.length, messages: erased.length };
  });
}

export async function forgetIdempotencyRecords(db: Database, before: number, limit: number): Promise<number> {
  const { handle, key, createdAt } = idempotencyRecords;
  const batch = db
    .select({ handle, key })
    .from(idempotencyRecords)
    .where(lt(createdAt, before))
    .limit(limit)
    .for("update", { skipLocked: true });
  const forgetting = db.delete(idempotencyRecords).where(sql`(${handle}, ${key}) in ${batch}`);
  return (await forgetting.returning({ handle })).length;
}

/** Lets Postgres use the room of deleted mail again. Returns how large those tables are. */
export async function vacuumMail(db: Database): Promise<number> {
  await db.execute(
    sql`vacuum (skip_locked, truncate false) ${messages}, ${attachments}, agentmail.approvals, agentmail.file_chunks`,
  );
  const size = sql`pg_table_size('agentmail.messages') + pg_table_size('agentmail.attachments')
    + pg_table_size('agentmail.file_chunks')`;
  return Number((await selectOne(db, { size })).size);
}
