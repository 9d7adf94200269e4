import { sql } from "drizzle-orm";
import { bigint, boolean, index, text, uuid } from "drizzle-orm/pg-core";
import { accountId } from "./accounts.ts";
import { agentHandle } from "./agents.ts";
import { agentmail, bytes, handle, instant } from "./columns.ts";

/** Whoever changes a row holds the lock of its agent's mailbox, or of the bridge whose own request it is. */
export const approvals = agentmail.table(
  "approvals",
  {
    id: uuid("id").primaryKey().defaultRandom(),
    /** The bridge's, where it asks in its own name. */
    handle: agentHandle("handle"),
    accountId: accountId(),
    tool: text("tool", {
      enum: [
        "send_message",
        "reply",
        "update_task",
        "send_mail",
        "reply_mail",
        "move_messages",
        "trash_messages",
        "trash_folder",
        "unsubscribe",
        "create_event",
        "delete_event",
        "drive_upload_file",
        "drive_trash_file",
        "rule_reply",
        "start_rule",
        "enable_telegram",
      ],
    }).notNull(),
    /** The bridge that holds the action itself, and would execute it. */
    bridge: handle("bridge"),
    state: text("state", {
      enum: ["pending", "approved", "rejected", "expired", "executing", "executed", "failed", "unknown"],
    }).notNull(),
    /** By which a second request for the same action is known. */
    digest: bytes("digest").notNull(),
    /** The envelope's. */
    header: bytes("header").notNull(),
    /** The sealed message, until the request is over. */
    held: bytes("held"),
    /** Its content key, sealed to the account's review key, until the decision. */
    reviewerKey: bytes("reviewer_key"),
    /** Encrypted: the passkey's assertion and any edited text while it is approved, then the rejection's note or the failure. */
    verdict: bytes("verdict"),
    /** Encrypted: its recipients, subject and rule, for the owner's lists. */
    outline: bytes("outline"),
    /** False once its bridge has said that a note would bring no new draft. */
    takesNote: boolean("takes_note").notNull().default(true),
    createdAt: instant("created_at").notNull(),
    /** When its present state runs out. Null once the request is over. */
    dueAt: instant("due_at"),
    /** As the audit log names actors. */
    decidedBy: text("decided_by"),
    /** Of the decision, and then of the outcome. */
    decidedAt: instant("decided_at"),
    /** The mailbox's number for its end. */
    seq: bigint("seq", { mode: "number" }),
    /** From its end until the agent has heard of that. */
    unheard: boolean("unheard").notNull().default(false),
    /** Only of outside mail that expired or failed. */
    renewableUntil: instant("renewable_until"),
    renewedAt: instant("renewed_at"),
    renewedAs: uuid("renewed_as"),
  },
  (table) => [
    index("approvals_agent").on(table.handle, table.createdAt),
    index("approvals_account").on(table.accountId, table.createdAt),
    index("approvals_open").on(table.accountId, table.dueAt).where(sql`due_at is not null`),
    index("approvals_unheard").on(table.handle).where(sql`unheard`),
    index("approvals_expiry").on(table.createdAt),
  ],
);

/** The browsers that hear of an account's requests by Web Push. */
export const pushBrowsers = agentmail.table(
  "push_browsers",
  {
    /** Of its address. */
    hash: bytes("hash").primaryKey(),
    accountId: accountId(),
    /** Its address, encrypted. */
    sealed: bytes("sealed").notNull(),
    createdAt: instant("created_at").notNull(),
    /** The session that it is notified for, or null for any. The row outlasts it, to go on after the next sign-in. */
    sessionHash: bytes("session_hash"),
  },
  (table) => [index("push_browsers_account").on(table.accountId)],
);
