// Who did what to which id, and never any content. Each message leaves about four events for good, so an event
// holds only what differs from the last one of its kind. Writers and operators use the view `audit_log`.
import { type SQL, sql } from "drizzle-orm";
import { bigint, index, integer, text, uuid } from "drizzle-orm/pg-core";
import { agentmail, handle, instant } from "./columns.ts";

/** What many events share. It may be here twice, since a unique index would make writers wait for each other. */
export const auditSources = agentmail.table(
  "audit_sources",
  {
    id: integer("id").primaryKey().generatedAlwaysAsIdentity(),
    accountId: uuid("account_id"),
    handle: handle("handle"),
    /** `admin`, `relay`, or an id behind `key:` (an API key), `app:` (an OAuth grant), `bridge:` or `account:`. */
    actor: text("actor").notNull(),
    action: text("action").notNull(),
  },
  (table) => [index("audit_sources_key").on(table.actor, table.action, table.handle, table.accountId)],
);

/** Ids are indexed in blocks of this many, because Postgres stores equal index keys only once. */
export const AUDIT_BLOCK_IDS = 4096;
export const auditBlockOf = (id: SQL) => sql`((${id} / ${sql.raw(String(AUDIT_BLOCK_IDS))})::integer)`;

/** The columns are in the order that wastes no padding. Triggers refuse every change but the expiry of a message's events. */
export const auditEvents = agentmail.table(
  "audit_events",
  {
    id: bigint("id", { mode: "number" }).generatedAlwaysAsIdentity(),
    at: instant("at").notNull(),
    source: integer("source").notNull(),
    /** 32 bits of the account's id, or 0. It narrows a search, and the source decides. */
    accountTag: integer("account_tag").notNull(),
    /** The target, where that is a message. */
    messageId: uuid("message_id"),
    target: text("target"),
    /** The other agents concerned, such as a message's recipients, with commas between. */
    peers: text("peers"),
  },
  (table) => [index("audit_events_account").on(table.accountTag, auditBlockOf(sql`id`))],
);
