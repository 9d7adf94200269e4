import { and, desc, eq, gt, isNull, lt, lte, type SQL, sql } from "drizzle-orm";
import { alias } from "drizzle-orm/pg-core";
import { type Database, perDatabase } from "../database.ts";
import { toTimestamp } from "../schema/columns.ts";
import { agents, attachments, contacts, copies, messages } from "../schema/index.ts";

const { placeholder } = sql;
const reader = alias(agents, "reader");
const writer = alias(agents, "writer");
const twin = alias(copies, "twin");

// Every query here starts from this condition, which is what keeps mailboxes apart.
const ofCaller = eq(copies.handle, placeholder("handle"));
const live = isNull(copies.deletedAt);
// For look-ups by id. Given `live` and stale statistics, the planner walks the mailbox's index, not the key.
const notDeleted = (copy: typeof copies | typeof twin) =>
  sql`coalesce(${copy.deletedAt}, 'infinity') = 'infinity'`;
const heldByCaller = and(ofCaller, notDeleted(copies));
const amongIds = sql`${copies.messageId} = any(${placeholder("ids")})`;

function selectCopies(db: Database, condition: SQL | undefined) {
  return db
    .select({
      id: copies.messageId,
      threadId: copies.threadId,
      from: copies.sender,
      outgoing: copies.outgoing,
      seq: copies.seq,
      receivedAt: copies.receivedAt,
      readAt: copies.readAt,
      unread: copies.unread,
      awaits: copies.awaits,
      trust: sql<"own" | "contact" | "unknown" | "external">`case
        when ${copies.bridgedSize} is not null then 'external'
        when ${reader.accountId} = ${writer.accountId} then 'own'
        when ${contacts.peer} is not null then 'contact'
        else 'unknown' end`,
      head: {
        header: messages.header,
        commitment: messages.commitment,
        partHashes: messages.partHashes,
        signature: messages.signature,
      },
      summary: messages.summary,
      sealedKey: sql<Uint8Array>`coalesce(${copies.sealedKey}, '')`,
      bodyBytes: sql<number>`octet_length(${messages.body})`,
      trimmed: messages.trimmed,
    })
    .from(copies)
    .innerJoin(messages, eq(messages.id, copies.messageId))
    .leftJoin(reader, eq(reader.handle, copies.handle))
    .leftJoin(writer, eq(writer.handle, copies.sender))
    .leftJoin(contacts, and(eq(contacts.handle, copies.handle), eq(contacts.peer, copies.sender)))
    .where(and(ofCaller, condition));
}

const beforePosition = and(
  lt(copies.seq, placeholder("seq")),
  sql`${copies.receivedAt} < ${placeholder("time")}`,
);

function pageOf(name: string, folder: (db: Database) => SQL) {
  return perDatabase((db) =>
    selectCopies(db, and(folder(db), beforePosition))
      .orderBy(desc(copies.seq))
      .limit(placeholder("limit"))
      .prepare(name),
  );
}

/** A message to oneself has two copies, and a thread shows the received one. */
const receivedTwin = (db: Database) =>
  db
    .select({ found: sql`1` })
    .from(twin)
    .where(
      sql`${twin.messageId} = ${copies.messageId} and ${twin.handle} = ${copies.handle}
        and not ${twin.outgoing} and ${notDeleted(twin)}`,
    );

/** Each side's newest, from its own part of the index: no index has both sides in order. */
function newestOfBothSides(db: Database): SQL {
  const newest = (side: SQL) =>
    db
      .select({ row: sql`ctid` })
      .from(copies)
      .where(and(ofCaller, live, side, beforePosition))
      .orderBy(desc(copies.seq))
      .limit(placeholder("limit"));
  const sent = newest(sql`${copies.outgoing} and not exists ${receivedTwin(db)}`);
  return sql`${copies}.ctid = any(array(${newest(sql`not ${copies.outgoing}`)} union all ${sent}))`;
}

// Flags are written into the SQL, because a prepared plan can't match a parameter to a partial index.
const pages = {
  inbox: pageOf("inbox_page", () => sql`${live} and not ${copies.outgoing}`),
  unread: pageOf("unread_page", () => sql`${copies.unread}`),
  sent: pageOf("sent_page", () => sql`${live} and ${copies.outgoing}`),
  awaiting: pageOf("awaiting_page", () => sql`${live} and ${copies.awaits} <> '{}'`),
  all: pageOf("all_page", newestOfBothSides),
  thread: pageOf(
    "thread_page",
    (db) =>
      sql`${live} and ${copies.threadId} = ${placeholder("threadId")}
        and not (${copies.outgoing} and exists ${receivedTwin(db)})`,
  ),
};

/** Newest first. */
export function listCopies(
  db: Database,
  handle: string,
  folder: { name: keyof typeof pages; threadId?: string },
  limit: number,
  before: { seq?: number; time?: number } = {},
) {
  return pages[folder.name](db).execute({
    handle,
    limit,
    threadId: folder.threadId,
    seq: before.seq ?? Number.MAX_SAFE_INTEGER,
    time: before.time === undefined ? "infinity" : toTimestamp(before.time),
  });
}

function arrivalsOf(name: string, folder: SQL) {
  const [from, threadId] = [placeholder("from"), placeholder("threadId")];
  return perDatabase((db) =>
    selectCopies(
      db,
      and(
        folder,
        gt(copies.seq, placeholder("after")),
        lte(copies.seq, placeholder("upTo")),
        sql`(${from}::text is null or ${copies.sender} = ${from})`,
        sql`(${threadId}::uuid is null or ${copies.threadId} = ${threadId})`,
      ),
    )
      .orderBy(copies.seq)
      .limit(placeholder("limit"))
      .prepare(name),
  );
}

const unreadArrivals = arrivalsOf("unread_arrivals", sql`${copies.unread}`);
const allArrivals = arrivalsOf("all_arrivals", sql`${live} and not ${copies.outgoing}`);

export interface Arrivals {
  unreadOnly: boolean;
  after: number;
  upTo: number;
  from?: string;
  threadId?: string;
  limit: number;
}

/** Received mail between two delivery numbers, oldest first. */
export function listArrivals(
  db: Database,
  handle: string,
  { unreadOnly, from, threadId, ...range }: Arrivals,
) {
  const query = unreadOnly ? unreadArrivals : allArrivals;
  return query(db).execute({ handle, from: from ?? null, threadId: threadId ?? null, ...range });
}

const copyById = perDatabase((db) =>
  selectCopies(db, and(eq(copies.messageId, placeholder("id")), notDeleted(copies)))
    .orderBy(copies.outgoing)
    .prepare("copy_by_id"),
);

export async function findCopy(db: Database, handle: string, id: string) {
  return (await copyById(db).execute({ handle, id }))[0];
}

const bodiesById = perDatabase((db) =>
  db
    .select({ id: messages.id, body: messages.body })
    .from(copies)
    .innerJoin(messages, eq(messages.id, copies.messageId))
    .where(
      and(heldByCaller, amongIds, sql`(${copies.outgoing} and ${messages.trimmed} = 'body') is not true`),
    )
    .prepare("bodies_by_id"),
);

export function fetchBodies(db: Database, handle: string, ids: readonly string[]) {
  return bodiesById(db).execute({ handle, ids });
}

export async function fetchAttachment(db: Database, handle: string, id: string, position: number) {
  const [found] = await db
    .select({ content: attachments.content })
    .from(copies)
    .innerJoin(attachments, eq(attachments.messageId, copies.messageId))
    .where(and(heldByCaller, eq(copies.messageId, id), eq(attachments.position, position)))
    .limit(1)
    .execute({ handle });
  return found?.content;
}

const receiptsById = perDatabase((db) =>
  db
    .select({
      id: twin.messageId,
      recipient: twin.handle,
      readAt: twin.readAt,
      dropped: sql<boolean>`${twin.readAt} is null and ${twin.deletedAt} is not null`,
    })
    .from(copies)
    .innerJoin(twin, and(eq(twin.messageId, copies.messageId), sql`not ${twin.outgoing}`))
    .where(and(heldByCaller, amongIds, sql`${copies.outgoing}`))
    .prepare("receipts_by_id"),
);

export function fetchReceipts(db: Database, handle: string, ids: readonly string[]) {
  return receiptsById(db).execute({ handle, ids });
}
