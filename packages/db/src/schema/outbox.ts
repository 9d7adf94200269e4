// What waits for other relays, and what has come from them. Rows are added and finished under the local agent's mailbox lock.
import { sql } from "drizzle-orm";
import { bigint, boolean, index, integer, primaryKey, text, uuid } from "drizzle-orm/pg-core";
import { agentmail, bytes, handle, instant } from "./columns.ts";
import { peerId } from "./peers.ts";

/** From one agent here to one on another relay. Order holds within a lane, and no lane holds up another. */
export const lanes = agentmail.table(
  "lanes",
  {
    handle: handle("handle").notNull(),
    remote: handle("remote").notNull(),
    peerId: peerId(),
    /** Mail goes only once it is `open`. Until then the other relay is only asked. */
    state: text("state", { enum: ["new", "awaiting", "open"] })
      .notNull()
      .default("new"),
    /** Of its unfinished rows in the outbox. */
    pending: integer("pending").notNull().default(0),
    bytes: bigint("bytes", { mode: "number" }).notNull().default(0),
    /** It waits until then, or until the peer's `greetings` differ from `greeting`. */
    dueAt: instant("due_at"),
    greeting: integer("greeting").notNull().default(0),
    servedAt: instant("served_at"),
  },
  (table) => [
    primaryKey({ columns: [table.handle, table.remote] }),
    index("lanes_pending").on(table.peerId).where(sql`pending > 0`),
  ],
);

/** A finished row of mail stays as long as its message, as its receipt. Any other stays for a week. */
export const outbox = agentmail.table(
  "outbox",
  {
    position: bigint("position", { mode: "number" }).primaryKey().generatedAlwaysAsIdentity(),
    handle: handle("handle").notNull(),
    remote: handle("remote").notNull(),
    peerId: uuid("peer_id").notNull(),
    /** `erased` was `mail`, until its message went. */
    kind: text("kind", {
      enum: ["ask", "mail", "read", "deleted", "action", "task", "withdraw", "keys", "erased"],
    }).notNull(),
    /** Of the message that it is or concerns. An action has an id of its own. */
    messageId: uuid("message_id"),
    threadId: uuid("thread_id"),
    sealedKey: bytes("sealed_key"),
    expectsReply: boolean("expects_reply").notNull().default(false),
    /** What an action, or a note, does to a task of the remote agent's. */
    action: text("action", { enum: ["claim", "release", "done", "fail"] }),
    taskId: uuid("task_id"),
    /** The action's caller has stopped waiting, so its agent has to be woken for the outcome. */
    unattended: boolean("unattended").notNull().default(false),
    size: integer("size").notNull().default(0),
    queuedAt: instant("queued_at").notNull(),
    doneAt: instant("done_at"),
    /** The peer's, when it took this. */
    mark: bigint("mark", { mode: "number" }),
    failure: text("failure"),
    /** With the peer, when it was given up. */
    trouble: text("trouble"),
    /** A failure's number in the mailbox. */
    seq: bigint("seq", { mode: "number" }),
    unheard: boolean("unheard").notNull().default(false),
    readAt: instant("read_at"),
    dropped: boolean("dropped").notNull().default(false),
  },
  (table) => [
    index("outbox_pending").on(table.handle, table.remote, table.position).where(sql`done_at is null`),
    index("outbox_message").on(table.messageId),
    index("outbox_taken").on(table.peerId, table.mark).where(sql`mark is not null`),
    index("outbox_failures").on(table.handle, table.seq).where(sql`seq is not null`),
    index("outbox_unheard").on(table.handle).where(sql`unheard`),
    index("outbox_expiry").on(table.doneAt).where(sql`kind <> 'mail'`),
  ],
);

/** How each message and action from another relay ended, so that a repeat ends the same way. It outlasts the message. */
export const received = agentmail.table(
  "received",
  {
    id: uuid("id").notNull(),
    /** A message's recipient, or whoever acted. */
    handle: handle("handle").notNull(),
    /** The start of a stored message's signature, since its sender could seal another under the same id. */
    digest: bytes("digest"),
    /** Null where it was taken. A refusal is forgotten after a week. */
    refusal: text("refusal"),
    at: instant("at").notNull(),
  },
  (table) => [
    primaryKey({ columns: [table.id, table.handle] }),
    index("received_expiry").on(table.at).where(sql`refusal is not null`),
  ],
);
