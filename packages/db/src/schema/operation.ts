// What the relays on one database tell each other. `vault` and `instances` are in no backup.
import { bigint, boolean, integer, text } from "drizzle-orm/pg-core";
import { agentmail, bytes, handle, instant } from "./columns.ts";

/** One row: which ENCRYPTION_KEYs the stored keyrings need, by their ids in hex. */
export const keyState = agentmail.table("key_state", {
  single: boolean("single").primaryKey().default(true),
  /** What every relay wraps under now. */
  current: text("current").notNull(),
  /** Those that an unfinished rotation has yet to replace. */
  retiring: text("retiring").array().notNull(),
  /** The public key that backups are encrypted to. It derives from the current key. */
  backupKey: bytes("backup_key").notNull(),
  /** Wrapped under the current key. Null until a relay has started. */
  relaySecret: bytes("relay_secret"),
});

/** Unlogged. Unlocked keyrings, wrapped under ENCRYPTION_KEY for one agent and one expiry. */
export const vault = agentmail.table("vault", {
  handle: handle("handle").primaryKey(),
  lockGeneration: integer("lock_generation").notNull(),
  wrapped: bytes("wrapped").notNull(),
  locksAt: instant("locks_at").notNull(),
});

/** The relays that are running, each of which renews its row. */
export const instances = agentmail.table("instances", {
  id: text("id").primaryKey(),
  version: text("version").notNull(),
  vault: text("vault").notNull(),
  /** The id of its ENCRYPTION_KEY. */
  keyId: text("key_id").notNull(),
  beats: bigint("beats", { mode: "number" }).notNull().default(0),
  expiresAt: instant("expires_at").notNull(),
});

/** When each chore last ran. Its row is also its lock, because some poolers have no advisory locks. */
export const chores = agentmail.table("chores", {
  name: text("name").primaryKey(),
  at: instant("at").notNull(),
});

/** One row: what the purge remembers, so that one relay's clock or settings cannot empty every mailbox. */
export const retention = agentmail.table("retention", {
  single: boolean("single").primaryKey().default(true),
  /** The times to live that are in force. */
  unreadTtlMs: bigint("unread_ttl_ms", { mode: "number" }),
  readTtlMs: bigint("read_ttl_ms", { mode: "number" }),
  /** Since when every purge has asked for a shorter one. */
  unreadShorterSince: instant("unread_shorter_since"),
  readShorterSince: instant("read_shorter_since"),
  /** The last purge that was allowed to expire anything. */
  appliedAt: instant("applied_at"),
  /** The first purge after a long gap. */
  pausedAt: instant("paused_at"),
});
