import { sql } from "drizzle-orm";
import { boolean, index, integer, primaryKey, smallint, text, uuid } from "drizzle-orm/pg-core";
import { accounts } from "./accounts.ts";
import { agentmail, bytes, handle, instant } from "./columns.ts";
import { peers } from "./peers.ts";

/** Every RELAY_DOMAIN that this relay has had. */
export const domains = agentmail.table("domains", { name: text("name").primaryKey() });

export const sendPolicy = () =>
  text("send_policy", { enum: ["free", "new_contacts", "always"] })
    .notNull()
    .default("free");

/** Whoever has keys and can send. Rows are never removed: a handle is not reused, and old mail needs its sender's public keys. */
export const agents = agentmail.table(
  "agents",
  {
    handle: handle("handle").primaryKey(),
    kind: text("kind", { enum: ["agent", "built_in", "bridge", "human", "remote"] })
      .notNull()
      .default("agent"),
    /** Only an agent, and the `human` that stands for an account's person, has an account and a mailbox. */
    accountId: uuid("account_id").references(() => accounts.id),
    displayName: text("display_name"),
    description: text("description"),
    custody: text("custody", { enum: ["server", "passphrase", "local"] }).notNull(),
    /** Of the current epoch. */
    keyId: bytes("key_id").notNull(),
    /** Empty in local custody, and once the agent is deleted. */
    wrappedKeyring: bytes("wrapped_keyring").notNull(),
    unlockAttempts: integer("unlock_attempts").notNull().default(0),
    unlockBlockedUntil: instant("unlock_blocked_until"),
    createdAt: instant("created_at").notNull(),
    accepts: text("accepts", { enum: ["anyone", "contacts"] })
      .notNull()
      .default("anyone"),
    /** Whether other accounts see it in the directory. */
    listed: boolean("listed").notNull().default(false),
    paused: boolean("paused").notNull().default(false),
    deletedAt: instant("deleted_at"),
    /** Keys that were unlocked under an earlier number are locked, on every relay. */
    lockGeneration: integer("lock_generation").notNull().default(0),
    sendPolicy: sendPolicy(),
    acceptsRemote: text("accepts_remote", { enum: ["anyone", "contacts"] })
      .notNull()
      .default("contacts"),
    /** It exchanges mail with another agent of its account only if its owner has added that one as its contact. */
    isolated: boolean("isolated").notNull().default(false),
    /** Of an agent on another relay. Its `custody` here is `local`, and `remoteCustody` is that relay's word. */
    peerId: uuid("peer_id").references(() => peers.id),
    remoteCustody: text("remote_custody", { enum: ["server", "passphrase", "local"] }),
    metAt: instant("met_at"),
  },
  (table) => [
    index("agents_account").on(table.accountId, table.handle),
    index("agents_peer").on(table.peerId, table.metAt).where(sql`peer_id is not null`),
    index("agents_listed").on(table.handle).where(sql`listed`),
    index("agents_gated").on(table.accountId).where(sql`send_policy <> 'free' and deleted_at is null`),
  ],
);

export const agentHandle = (name: string) =>
  handle(name)
    .notNull()
    .references(() => agents.handle);

export const keyEpochs = agentmail.table(
  "key_epochs",
  {
    handle: agentHandle("handle"),
    epoch: integer("epoch").notNull(),
    /** Of the statement that is signed. */
    version: smallint("version").$type<1 | 2>().notNull().default(1),
    encPub: bytes("enc_pub").notNull(),
    signPub: bytes("sign_pub").notNull(),
    selfSignature: bytes("self_signature").notNull(),
    succession: bytes("succession"),
  },
  (table) => [primaryKey({ columns: [table.handle, table.epoch] })],
);

export const apiKeys = agentmail.table(
  "api_keys",
  {
    id: uuid("id").primaryKey().defaultRandom(),
    handle: agentHandle("handle"),
    name: text("name").notNull(),
    hash: bytes("hash").notNull().unique(),
    createdAt: instant("created_at").notNull(),
    revokedAt: instant("revoked_at"),
    /** Its last four characters, by which a person can tell it in a configuration file. */
    hint: text("hint"),
    /** To the minute. */
    lastUsedAt: instant("last_used_at"),
    /** Set only where the row is an OAuth grant's access token. */
    expiresAt: instant("expires_at"),
    /** Where the owner has given an API key an end. */
    endsAt: instant("ends_at"),
    scope: text("scope", { enum: ["full", "read", "send"] })
      .notNull()
      .default("full"),
  },
  (table) => [
    index("api_keys_agent").on(table.handle, table.lastUsedAt),
    index("api_keys_live").on(table.handle).where(sql`revoked_at is null`),
  ],
);

/** The key that `handle` holds `peer` to. */
export const pins = agentmail.table(
  "pins",
  {
    handle: agentHandle("handle"),
    peer: agentHandle("peer"),
    epoch: integer("epoch").notNull(),
    keyId: bytes("key_id").notNull(),
    /** Epochs that the owner passed over in accepting a changed key. */
    distrusted: integer("distrusted").array().notNull().default(sql`'{}'`),
  },
  (table) => [primaryKey({ columns: [table.handle, table.peer] })],
);
