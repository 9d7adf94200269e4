import { sql } from "drizzle-orm";
import { bigint, boolean, index, integer, text, uuid } from "drizzle-orm/pg-core";
import { accounts } from "./accounts.ts";
import { agentHandle } from "./agents.ts";
import { agentmail, bytes, handle, instant } from "./columns.ts";

export const webhooks = agentmail.table("webhooks", {
  handle: agentHandle("handle").primaryKey(),
  /** The address and the signing secret, encrypted: an address may be a secret itself. */
  sealed: bytes("sealed").notNull(),
  /** False once its receiver has answered 410. */
  enabled: boolean("enabled").notNull(),
});

const eventColumns = () => ({
  /** These three are null for a test. */
  messageId: uuid("message_id"),
  threadId: uuid("thread_id"),
  sender: handle("sender"),
  trust: text("trust", { enum: ["owner", "own", "contact", "unknown", "external"] }),
  /** What became of the task, where that is the event. */
  taskChange: text("task_change", { enum: ["done", "failed", "cancelled", "released", "claimed"] }),
  /** How an approval request has ended, where that is the event. `messageId` is then the request's, and `sender` the agent. */
  requestState: text("request_state"),
  /** Why another relay did not take a message, where that is the event. `sender` is then its recipient. */
  failure: text("failure"),
  createdAt: instant("created_at").notNull(),
});

/** The queue and its log. A send adds its rows in its own transaction. */
export const webhookDeliveries = agentmail.table(
  "webhook_deliveries",
  {
    id: uuid("id").primaryKey().defaultRandom(),
    position: bigint("position", { mode: "number" }).notNull().generatedAlwaysAsIdentity(),
    handle: handle("handle").notNull(),
    /** On the account's webhook, which is its person's: the agent whose event it is. */
    agent: handle("agent"),
    ...eventColumns(),
    attempts: integer("attempts").notNull().default(0),
    /** When the next attempt is due, or the present one counts as lost. Null once there will be none. */
    dueAt: instant("due_at"),
    attemptedAt: instant("attempted_at"),
    /** Of the last attempt: an HTTP status, or a word for why there was none. */
    outcome: text("outcome"),
  },
  (table) => [
    index("webhook_deliveries_log").on(table.handle, table.position),
    index("webhook_deliveries_due").on(table.dueAt).where(sql`due_at is not null`),
    index("webhook_deliveries_expiry").on(table.createdAt),
  ],
);

/** An account's events are kept only once it has a row here. Writers do not touch it, so they never wait for each other. */
export const eventLogs = agentmail.table("event_logs", {
  accountId: uuid("account_id")
    .primaryKey()
    .references(() => accounts.id),
  lastSeq: bigint("last_seq", { mode: "number" }).notNull(),
  /** Events up to this number may have been removed. */
  forgottenSeq: bigint("forgotten_seq", { mode: "number" }).notNull(),
});

export const events = agentmail.table(
  "events",
  {
    position: bigint("position", { mode: "number" }).primaryKey().generatedAlwaysAsIdentity(),
    accountId: uuid("account_id").notNull(),
    /** Given by the first reader that sees the row, so that one which commits late never falls behind a cursor. */
    seq: bigint("seq", { mode: "number" }),
    agent: handle("agent").notNull(),
    ...eventColumns(),
  },
  (table) => [
    index("events_stream").on(table.accountId, table.seq, table.position),
    index("events_expiry").on(table.createdAt),
  ],
);
