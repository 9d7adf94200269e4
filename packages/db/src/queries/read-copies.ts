import { and, desc, eq, gt, isNull, lt, lte, type SQL, sql } from "drizzle-orm";
import { alias } from "drizzle-orm/pg-core";
import { type Database, perDatabase } from "../database.ts";
import { toTimestamp } from "../schema/columns.ts";
import { agents, attachments, contacts, copies, messages, tasks } from "../schema/index.ts";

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

export function selectCopies(db: Database, condition: SQL | undefined, more: object = {}) {
  return db
    .select({
      ...more,
      id: copies.messageId,
      threadId: copies.threadId,
      from: copies.sender,
      outgoing: copies.outgoing,
      seq: copies.seq,
      receivedAt: copies.receivedAt,
      readAt: copies.readAt,
      unread: copies.unread,
      keep: copies.keep,
      size: sql<number>`coalesce(${copies.bridgedSize}, ${copies.size})`,
      awaits: copies.awaits,
      task: { state: tasks.state, holder: tasks.holder },
      trust: sql<"owner" | "own" | "contact" | "unknown" | "external">`agentmail.trust_of(
        ${writer.kind}, ${reader.accountId} = ${writer.accountId}, ${contacts.peer} is not null)`,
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
    .leftJoin(tasks, eq(tasks.messageId, copies.messageId))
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
  owed: pageOf(
    "owed_page",
    () => sql`${live} and not ${copies.outgoing} and ${copies.seq} = any(array(
      select seq from agentmail.task_parties where handle = ${placeholder("handle")} and standing = 'mine'))`,
  ),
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

const oneCopy = (name: string, more?: object) =>
  perDatabase((db) =>
    selectCopies(db, and(eq(copies.messageId, placeholder("id")), notDeleted(copies)), more)
      .orderBy(copies.outgoing)
      .prepare(name),
  );
const [copyById, wholeCopyById] = [oneCopy("copy_by_id"), oneCopy("whole_copy", { body: messages.body })];

/** It has its `body` only if that is asked for. */
export async function findCopy(db: Database, handle: string, id: string, { withBody = false } = {}) {
  const [copy] = await (withBody ? wholeCopyById : copyById)(db).execute({ handle, id });
  return copy as (typeof copy & { body?: Uint8Array }) | undefined;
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

/** Marking a copy unread takes back no receipt. */
const firstRead = sql`coalesce(${twin.firstReadAt}, ${twin.readAt})`;

const receiptsById = perDatabase((db) =>
  db
    .select({
      id: twin.messageId,
      recipient: twin.handle,
      readAt: firstRead.mapWith(twin.readAt) as SQL<number | null>,
      dropped: sql<boolean>`${firstRead} is null and ${twin.deletedAt} is not null`,
    })
    .from(copies)
    .innerJoin(twin, and(eq(twin.messageId, copies.messageId), sql`not ${twin.outgoing}`))
    .where(and(heldByCaller, amongIds, sql`${copies.outgoing}`))
    .prepare("receipts_by_id"),
);

export function fetchReceipts(db: Database, handle: string, ids: readonly string[]) {
  return receiptsById(db).execute({ handle, ids });
}
