import { sql } from "drizzle-orm";
import { bigint, boolean, date, index, integer, primaryKey, text, uuid } from "drizzle-orm/pg-core";
import { agentHandle } from "./agents.ts";
import { agentmail, bytes, handle, instant } from "./columns.ts";

const counter = (name: string) => bigint(name, { mode: "number" }).notNull().default(0);

/** Whoever changes an agent's live copies holds this row's lock, and keeps its counters equal to them. */
export const mailboxes = agentmail.table(
  "mailboxes",
  {
    handle: agentHandle("handle").primaryKey(),
    lastSeq: counter("last_seq"),
    unread: counter("unread"),
    receivedBytes: counter("received_bytes"),
    strangerBytes: counter("stranger_bytes"),
    sentBytes: counter("sent_bytes"),
    /** The parts of `sentBytes` that have a limit, by each copy's `charge`. `keptBytes` is `files` and `body`. */
    questionBytes: counter("question_bytes"),
    keptBytes: counter("kept_bytes"),
    stubBytes: counter("stub_bytes"),
    /** The UTC day that `sends` counts. */
    sendDay: date("send_day"),
    sends: counter("sends"),
    /** How many messages agents have ever sent it, for the loop brake. */
    arrivals: counter("arrivals"),
    /** Where set, these two stand in for the relay's settings. */
    quotaBytes: bigint("quota_bytes", { mode: "number" }),
    dailyLimit: integer("daily_limit"),
    /** The relay's quota at the agent's last send, so that whoever deletes its mail can trim its sent copies. */
    defaultQuota: bigint("default_quota", { mode: "number" }),
    /** The first message refused for lack of room. Its number wakes a waiter, and is null again once room is made. */
    refusedSeq: bigint("refused_seq", { mode: "number" }),
    refusedAt: instant("refused_at"),
    refusedSender: handle("refused_sender"),
    /** Of its rows in `task_parties`: how many are `mine`, how many `unheard`, and the number of the newest change. */
    tasks: counter("tasks"),
    unheardTasks: counter("unheard_tasks"),
    taskSeq: counter("task_seq"),
    /** The number of its newest failure at another relay. */
    failureSeq: counter("failure_seq"),
  },
  (table) => [index("mailboxes_refusing").on(table.handle).where(sql`refused_seq is not null`)],
);

/** Each stranger's part of `strangerBytes`, so that making it a contact changes one row. Same lock. */
export const strangers = agentmail.table(
  "strangers",
  { handle: handle("handle").notNull(), sender: handle("sender").notNull(), bytes: counter("bytes") },
  (table) => [primaryKey({ columns: [table.handle, table.sender] })],
);

/** An envelope, stored once however many copies it has. */
export const messages = agentmail.table("messages", {
  id: uuid("id").primaryKey(),
  header: bytes("header").notNull(),
  commitment: bytes("commitment").notNull(),
  partHashes: bytes("part_hashes").notNull(),
  signature: bytes("signature").notNull(),
  summary: bytes("summary").notNull(),
  body: bytes("body").notNull(),
  /** What it has given up, once no recipient held it: its files, or its body as well. */
  trimmed: text("trimmed").$type<"files" | "body">(),
});

/** The parts of an envelope that follow its body, from position 0. */
export const attachments = agentmail.table(
  "attachments",
  {
    messageId: uuid("message_id")
      .notNull()
      .references(() => messages.id, { onDelete: "cascade" }),
    position: integer("position").notNull(),
    content: bytes("content").notNull(),
  },
  (table) => [primaryKey({ columns: [table.messageId, table.position] })],
);

/**
 * One row for each recipient and one for the sender. A deleted copy stays, for the sender's receipt, until
 * its message goes. Handles have no foreign keys here: agents are never removed, and checks cost every send.
 */
export const copies = agentmail.table(
  "copies",
  {
    messageId: uuid("message_id")
      .notNull()
      .references(() => messages.id, { onDelete: "cascade" }),
    handle: handle("handle").notNull(),
    outgoing: boolean("outgoing").notNull(),
    seq: bigint("seq", { mode: "number" }).notNull(),
    threadId: uuid("thread_id").notNull(),
    sender: handle("sender").notNull(),
    /** The purge erases it from deleted copies, and then each message that nobody can open. */
    sealedKey: bytes("sealed_key"),
    size: integer("size").notNull(),
    /** Never true of a deleted copy. */
    unread: boolean("unread").notNull(),
    receivedAt: instant("received_at").notNull(),
    /** A sent copy is read from the start. */
    readAt: instant("read_at"),
    /** The sender's receipt, once the copy has been marked unread again. */
    firstReadAt: instant("first_read_at"),
    /** When it was last marked unread or ceased to be kept. Its time to live starts again there. */
    renewedAt: instant("renewed_at"),
    /** Its agent asked that it neither expire nor be trimmed. */
    keep: boolean("keep").notNull().default(false),
    deletedAt: instant("deleted_at"),
    /** On the sender's copy of a question: the recipients that have yet to answer. */
    awaits: text("awaits").array(),
    /** The size of a copy of outside mail. Its `size` is 0, so that no quota counts it. */
    bridgedSize: integer("bridged_size"),
    /**
     * Why a live sent copy counts against its sender: it is an open question, or no recipient holds the message and
     * the next thing to give up is its `files`, its `body`, or the `stub` that is left.
     */
    charge: text("charge").$type<"question" | "files" | "body" | "stub">(),
  },
  (table) => [
    primaryKey({ columns: [table.messageId, table.handle, table.outgoing] }),
    index("copies_folder").on(table.handle, table.outgoing, table.seq).where(sql`deleted_at is null`),
    index("copies_unread").on(table.handle, table.seq).where(sql`unread`),
    index("copies_thread").on(table.threadId, table.handle, table.seq).where(sql`deleted_at is null`),
    index("copies_awaiting").on(table.handle, table.seq).where(sql`awaits <> '{}' and deleted_at is null`),
    index("copies_charged").on(table.handle, table.charge, table.seq).where(sql`charge is not null`),
    index("copies_kept").on(table.handle).where(sql`keep and deleted_at is null`),
    index("copies_bridged")
      .on(table.handle, table.seq)
      .where(sql`bridged_size is not null and deleted_at is null`),
    index("copies_unread_expiry").on(table.receivedAt).where(sql`deleted_at is null and read_at is null`),
    index("copies_read_expiry").on(table.readAt).where(sql`deleted_at is null and read_at is not null`),
    index("copies_to_erase")
      .on(table.deletedAt)
      .where(sql`deleted_at is not null and sealed_key is not null`),
  ],
);

/** Holds the whole acknowledgement, so that a retry is answered even after the message is gone. */
export const idempotencyRecords = agentmail.table(
  "idempotency_records",
  {
    handle: handle("handle").notNull(),
    key: bytes("key").notNull(),
    digest: bytes("digest").notNull(),
    header: bytes("header").notNull(),
    createdAt: instant("created_at").notNull(),
  },
  (table) => [
    primaryKey({ columns: [table.handle, table.key] }),
    index("idempotency_expiry").on(table.createdAt),
  ],
);

/** Erased messages whose sender could seal another under the same id, and so change what others replied to. */
export const spentIds = agentmail.table("spent_ids", { id: uuid("id").primaryKey() });
