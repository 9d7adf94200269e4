// Whoever changes a row here holds the mailbox locks of all the parties whose rows change, and of the message's sender.
import { sql } from "drizzle-orm";
import { bigint, boolean, index, integer, primaryKey, text, uuid } from "drizzle-orm/pg-core";
import { agentmail, handle, instant } from "./columns.ts";
import { messages } from "./mail.ts";

const messageId = () =>
  uuid("message_id")
    .notNull()
    .references(() => messages.id, { onDelete: "cascade" });

/** The state beside a message that is flagged as a task. Where its sender is on another relay, this follows that one. */
export const tasks = agentmail.table(
  "tasks",
  {
    messageId: messageId().primaryKey(),
    threadId: uuid("thread_id").notNull(),
    sender: handle("sender").notNull(),
    candidates: text("candidates").array().notNull(),
    state: text("state", { enum: ["open", "claimed", "done", "failed", "cancelled"] }).notNull(),
    /** Null while it is open. A finished task keeps the holder that it had. */
    holder: handle("holder"),
    releases: integer("releases").notNull().default(0),
    /** For other relays. It follows the clock, so that it still grows after a restore. */
    version: bigint("version", { mode: "number" }).notNull().default(0),
    changedBy: handle("changed_by"),
    createdAt: instant("created_at").notNull(),
    updatedAt: instant("updated_at").notNull(),
  },
  (table) => [index("tasks_sender").on(table.sender, table.updatedAt)],
);

/** What a task or a question is to one live copy of it. Those in `cc` have no row. A recipient on another relay has one, and no copy. */
export const taskParties = agentmail.table(
  "task_parties",
  {
    messageId: messageId(),
    handle: handle("handle").notNull(),
    outgoing: boolean("outgoing").notNull(),
    /** The copy's. */
    seq: bigint("seq", { mode: "number" }).notNull(),
    /**
     * `mine`: it may claim it, holds it, or owes the answer. `asked`: it waits for it. `standby`: another holds it.
     * Once it is over, `standby` becomes `passed`, and the others `finished`.
     */
    standing: text("standing", { enum: ["mine", "asked", "standby", "finished", "passed"] }).notNull(),
    updatedAt: instant("updated_at").notNull(),
    /** It gave the task back, and may repeat that call. */
    hasReleased: boolean("has_released").notNull().default(false),
    /** The last change that concerned it. `offered` is a release, to a candidate that did not hold the task. */
    change: text("change", { enum: ["done", "failed", "cancelled", "released", "offered", "claimed"] }),
    /** The change's number in the mailbox. */
    changeSeq: bigint("change_seq", { mode: "number" }),
    /** Null where an owner or the relay made it. */
    changeBy: handle("change_by"),
    /** Who held the task before the change. */
    changeHolder: handle("change_holder"),
    unheard: boolean("unheard").notNull().default(false),
  },
  (table) => [
    primaryKey({ columns: [table.messageId, table.handle, table.outgoing] }),
    index("task_parties_unfinished").on(table.handle, table.seq).where(sql`standing in ('mine', 'asked')`),
    index("task_parties_finished").on(table.handle, table.seq).where(sql`standing = 'finished'`),
    index("task_parties_changes").on(table.handle, table.changeSeq).where(sql`change_seq is not null`),
    index("task_parties_unheard").on(table.updatedAt).where(sql`unheard`),
  ],
);
