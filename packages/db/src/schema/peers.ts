// This relay among others, and the others that it knows.
import { sql } from "drizzle-orm";
import { bigint, boolean, index, integer, primaryKey, text, unique, uuid } from "drizzle-orm/pg-core";
import { agentmail, bytes, instant } from "./columns.ts";

/** One row, made when it is first needed. */
export const federation = agentmail.table("federation", {
  single: boolean("single").primaryKey().default(true),
  /** Where a Worker with no PUBLIC_URL was first reached. Its cron trigger has no request to tell it. */
  url: text("url"),
  /** 32 random bytes for each signing key after the first. With the relay's secret, they give that key. */
  salts: bytes("salts").notNull().default(sql`''`),
});

/** Another relay under one domain. A domain that changes hands gets another row. */
export const peers = agentmail.table(
  "peers",
  {
    id: uuid("id").primaryKey().defaultRandom(),
    domain: text("domain").notNull(),
    relayId: text("relay_id").notNull(),
    url: text("url").notNull(),
    /** Its pinned signing keys, oldest first, joined. */
    keys: bytes("keys").notNull(),
    /** The domain last named another relay. */
    replaced: boolean("replaced").notNull().default(false),
    /** An owner here has added it, or one of its agents. */
    introduced: boolean("introduced").notNull().default(false),
    blocked: boolean("blocked").notNull().default(false),
    /** When its document was last asked for, and when it last named this relay. */
    checkedAt: instant("checked_at").notNull(),
    confirmedAt: instant("confirmed_at").notNull(),
    /** The last request that went through, in either direction. */
    contactAt: instant("contact_at"),
    /** In a row. Nothing is asked of it before `retryAt`. */
    failures: integer("failures").notNull().default(0),
    retryAt: instant("retry_at"),
    trouble: text("trouble"),
    troubleAt: instant("trouble_at"),
    /** While one relay on this database works its queue. */
    leasedUntil: instant("leased_until"),
    /** Since when it is owed a request, even with nothing queued. */
    greetAt: instant("greet_at"),
    /** How many such requests it has made. Each ends the waits of its lanes. */
    greetings: integer("greetings").notNull().default(0),
    /** How many of its deliveries were taken here, and how many of ours it last said that it had. A restore sets one back. */
    mark: bigint("mark", { mode: "number" }).notNull().default(0),
    theirMark: bigint("their_mark", { mode: "number" }).notNull().default(0),
    /** What its guesses at handles and its refused items have cost it since `strikesSince`. */
    strikes: integer("strikes").notNull().default(0),
    strikesSince: instant("strikes_since"),
  },
  (table) => [
    unique("peers_identity").on(table.domain, table.relayId),
    index("peers_greeting").on(table.id).where(sql`greet_at is not null`),
    index("peers_strangers").on(table.checkedAt).where(sql`not introduced`),
  ],
);

export const peerId = () =>
  uuid("peer_id")
    .notNull()
    .references(() => peers.id, { onDelete: "cascade" });

/** Unlogged. Those of recent requests, so that none is taken twice. */
export const peerNonces = agentmail.table(
  "peer_nonces",
  { peerId: uuid("peer_id").notNull(), nonce: text("nonce").notNull(), at: instant("at").notNull() },
  (table) => [primaryKey({ columns: [table.peerId, table.nonce] })],
);
