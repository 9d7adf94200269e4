import { and, desc, eq, gt, type SQL, sql } from "drizzle-orm";
import { QueryBuilder } from "drizzle-orm/pg-core";
import { type Database, onlyRow, perDatabase } from "../database.ts";
import { copies, mailboxes } from "../schema/index.ts";

/** Join it laterally to `mailboxes`. */
export const latestUnread = new QueryBuilder()
  .select({ id: copies.messageId, from: copies.sender, receivedAt: copies.receivedAt })
  .from(copies)
  .where(and(eq(copies.handle, mailboxes.handle), sql`${copies.unread}`))
  .orderBy(desc(copies.seq))
  .limit(1)
  .as("latest_unread");

/** Only while the mailbox has made no room since. */
export const refusalColumns = {
  refusedAt: sql`case when ${mailboxes.refusedSeq} is not null then ${mailboxes.refusedAt} end`.mapWith(
    mailboxes.refusedAt,
  ) as SQL<number | null>,
  refusedSender: mailboxes.refusedSender,
};

export function refusalOf({
  refusedAt,
  refusedSender,
}: {
  refusedAt: number | null;
  refusedSender: string | null;
}) {
  return refusedAt === null || refusedSender === null ? null : { from: refusedSender, at: refusedAt };
}

export const inboxColumns = {
  counters: {
    lastSeq: mailboxes.lastSeq,
    unread: mailboxes.unread,
    usedBytes: mailboxes.receivedBytes,
    strangerBytes: mailboxes.strangerBytes,
    quotaBytes: mailboxes.quotaBytes,
    sendDay: mailboxes.sendDay,
    sends: mailboxes.sends,
    dailyLimit: mailboxes.dailyLimit,
    tasks: mailboxes.tasks,
    unheardTasks: mailboxes.unheardTasks,
    ...refusalColumns,
  },
  latest: { id: latestUnread.id, from: latestUnread.from, receivedAt: latestUnread.receivedAt },
};

const inboxState = perDatabase((db) =>
  db
    .select(inboxColumns)
    .from(mailboxes)
    .leftJoinLateral(latestUnread, sql`true`)
    .where(eq(mailboxes.handle, sql.placeholder("handle")))
    .prepare("inbox_state"),
);

export async function fetchInboxState(db: Database, handle: string) {
  return onlyRow(await inboxState(db).execute({ handle }));
}

export type InboxRow = Awaited<ReturnType<typeof fetchInboxState>>;

/** Whether the mailbox began to refuse mail after it gave out this number. */
export async function hasRefusedSince(db: Database, handle: string, seq: number): Promise<boolean> {
  return (await db.$count(mailboxes, and(eq(mailboxes.handle, handle), gt(mailboxes.refusedSeq, seq)))) > 0;
}
