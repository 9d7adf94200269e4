// The mailbox of an account's person.

import { and, eq, inArray, isNull, not, sql } from "drizzle-orm";
import type { Database } from "../database.ts";
import { evenWhenFull } from "../reserve.ts";
import { agents, copies, keyEpochs, mailboxes, mailPushes, taskParties } from "../schema/index.ts";
import type { StoredKeys } from "./agents.ts";
import type { Author } from "./audit.ts";
import { discardCopies } from "./change-copies.ts";
import { type Span, within } from "./span.ts";

interface Human {
  handle: string;
  accountId: string;
}

/** Call it with the account locked. It does nothing if the row exists. */
export async function insertHuman(tx: Database, now: number, { epoch, ...human }: Human & StoredKeys) {
  const { handle } = human;
  const inserted = await tx
    .insert(agents)
    .values({ ...human, kind: "human", custody: "server", createdAt: now })
    .onConflictDoNothing()
    .returning({ handle: agents.handle });
  if (inserted.length === 0) return;
  await tx.insert(keyEpochs).values({ ...epoch, handle });
  await tx.insert(mailboxes).values({ handle });
}

/** By handle. A bridge and a built-in agent have none, and an unknown handle is left out. */
export async function findAccountsOf(db: Database, handles: readonly string[]) {
  const rows = await db
    .select({ handle: agents.handle, accountId: agents.accountId })
    .from(agents)
    .where(inArray(agents.handle, handles));
  return new Map(rows.map(({ handle, accountId }) => [handle, accountId]));
}

/** The questions and tasks in the person's mailbox whose senders still wait for them. */
export function listUnanswered(db: Database, handle: string) {
  const { messageId, outgoing, standing } = taskParties;
  return db
    .select({ id: messageId, unread: copies.unread })
    .from(taskParties)
    .innerJoin(
      copies,
      and(eq(copies.messageId, messageId), eq(copies.handle, handle), eq(copies.outgoing, outgoing)),
    )
    .where(and(eq(taskParties.handle, handle), sql`${standing} = 'mine'`));
}

/** False if this agent has caused a push of this kind in the span. Of several relays that ask at once, one gets true. */
export async function takePushTurn(db: Database, turn: typeof mailPushes.$inferInsert, quiet: Span) {
  const taken = await db
    .insert(mailPushes)
    .values(turn)
    .onConflictDoUpdate({
      target: [mailPushes.handle, mailPushes.question],
      set: { at: turn.at },
      setWhere: not(sql`${within(mailPushes.at, quiet)}`),
    })
    .returning({ handle: mailPushes.handle });
  return taken.length > 0;
}

export async function resetPushTurns(db: Database, handles: readonly string[]): Promise<void> {
  await db.delete(mailPushes).where(inArray(mailPushes.handle, handles));
}

const CLEARING_BATCH = 200;

/** Deletes the received mail that the person has read and owes no answer to. Returns how many went. */
export async function clearReadMail(db: Database, author: Author, handle: string): Promise<number> {
  const isOwed = sql`(select true from ${taskParties} as party where party.message_id = ${copies}.message_id
    and party.handle = ${handle} and not party.outgoing and party.standing in ('mine', 'standby'))`;
  const done = and(
    eq(copies.handle, handle),
    sql`not ${copies.outgoing} and not ${copies.unread} and not ${copies.keep} and ${isOwed} is null`,
    isNull(copies.deletedAt),
  );
  for (let deleted = 0; ; ) {
    const found = await db.select({ id: copies.messageId }).from(copies).where(done).limit(CLEARING_BATCH);
    if (found.length === 0) return deleted;
    const selection = { handle, ids: found.map(({ id }) => id), outgoing: false, sparesReadSince: null };
    deleted += await evenWhenFull(db, (on) =>
      discardCopies(on, author, { ...selection, action: "message.delete" }),
    );
    // The embedded database runs on the relay's own thread, so other requests need a turn.
    await new Promise((resolve) => setImmediate(resolve));
  }
}
