// People, and the ways in which they sign in. Of every secret, only a hash is kept.
import { sql } from "drizzle-orm";
import { bigint, boolean, index, integer, primaryKey, text, uniqueIndex, uuid } from "drizzle-orm/pg-core";
import { agentmail, bytes, instant } from "./columns.ts";

/** A deleted account keeps its row, for its agents and the audit log to refer to. Its name is free again. */
export const accounts = agentmail.table(
  "accounts",
  {
    id: uuid("id").primaryKey().defaultRandom(),
    name: text("name").notNull(),
    isOwner: boolean("is_owner").notNull().default(false),
    createdAt: instant("created_at").notNull(),
    /** How many agents it may make for itself; null for any number. */
    agentLimit: integer("agent_limit"),
    /** Made by open sign-up, so its name proves nothing about whose it is. */
    selfRegistered: boolean("self_registered").notNull().default(false),
    lastSignInAt: instant("last_sign_in_at"),
    suspendedAt: instant("suspended_at"),
    deletedAt: instant("deleted_at"),
    /** From when a sign-in link lets it add a passkey without a check, at the operator's request. */
    recoveryAt: instant("recovery_at"),
  },
  (table) => [
    uniqueIndex("accounts_name").on(sql`lower(${table.name})`).where(sql`deleted_at is null`),
    uniqueIndex("accounts_one_owner").on(table.isOwner).where(sql`is_owner`),
  ],
);

export const accountId = () =>
  uuid("account_id")
    .notNull()
    .references(() => accounts.id);

export const sessions = agentmail.table(
  "sessions",
  { hash: bytes("hash").primaryKey(), accountId: accountId(), expiresAt: instant("expires_at").notNull() },
  (table) => [index("sessions_account").on(table.accountId), index("sessions_expiry").on(table.expiresAt)],
);

export const loginLinks = agentmail.table("login_links", {
  hash: bytes("hash").primaryKey(),
  accountId: accountId(),
  expiresAt: instant("expires_at").notNull(),
});

export const invitations = agentmail.table("invitations", {
  id: uuid("id").primaryKey().defaultRandom(),
  hash: bytes("hash").notNull().unique(),
  note: text("note"),
  createdAt: instant("created_at").notNull(),
  expiresAt: instant("expires_at").notNull(),
});

export const passkeys = agentmail.table(
  "passkeys",
  {
    id: uuid("id").primaryKey().defaultRandom(),
    /** In base64url, as browsers give it. */
    credentialId: text("credential_id").notNull().unique(),
    accountId: accountId(),
    name: text("name").notNull(),
    /** The host name that it was made for, and the only one where it works. */
    rpId: text("rp_id").notNull(),
    /** A COSE key. */
    publicKey: bytes("public_key").notNull(),
    counter: bigint("counter", { mode: "number" }).notNull(),
    createdAt: instant("created_at").notNull(),
    lastUsedAt: instant("last_used_at"),
  },
  (table) => [index("passkeys_account").on(table.accountId)],
);

/** A challenge is stored only once it is answered, so that asking for one writes nothing. */
export const spentChallenges = agentmail.table("spent_challenges", {
  nonce: bytes("nonce").primaryKey(),
  expiresAt: instant("expires_at").notNull(),
});

export const recoveryCodes = agentmail.table(
  "recovery_codes",
  { hash: bytes("hash").primaryKey(), accountId: accountId() },
  (table) => [index("recovery_codes_account").on(table.accountId)],
);

/** A user of an OpenID Connect provider or a JWT issuer. */
export const identities = agentmail.table(
  "identities",
  {
    id: uuid("id").primaryKey().defaultRandom(),
    issuer: text("issuer").notNull(),
    subject: text("subject").notNull(),
    accountId: accountId(),
    /** For display only: an issuer may not have checked it. */
    label: text("label").notNull(),
    createdAt: instant("created_at").notNull(),
  },
  (table) => [
    uniqueIndex("identities_subject").on(table.issuer, table.subject),
    index("identities_account").on(table.accountId),
  ],
);

/** Open registrations in one hour, from one network or from all. */
export const signUpCounts = agentmail.table(
  "sign_up_counts",
  {
    source: bytes("source").notNull(),
    expiresAt: instant("expires_at").notNull(),
    count: integer("count").notNull(),
  },
  (table) => [primaryKey({ columns: [table.source, table.expiresAt] })],
);
