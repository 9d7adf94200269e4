import { sql } from "drizzle-orm";
import { boolean, index, integer, text, uuid } from "drizzle-orm/pg-core";
import { accountId } from "./accounts.ts";
import { agentHandle } from "./agents.ts";
import { agentmail, bytes, handle, instant } from "./columns.ts";

const count = (name: string) => integer(name).notNull().default(0);

/** Its public keys are those of a row in `agents` with no account and no mailbox, which outlives this one. */
export const bridges = agentmail.table(
  "bridges",
  {
    handle: agentHandle("handle").primaryKey(),
    accountId: accountId(),
    name: text("name").notNull(),
    tokenHash: bytes("token_hash").notNull().unique(),
    createdAt: instant("created_at").notNull(),
    lastContactAt: instant("last_contact_at").notNull(),
    /** The last check-in of its running process. Null before the first, and once it has stopped. */
    runningAt: instant("running_at"),
    /** Whether its owner has been told of its present silence. */
    silenceTold: boolean("silence_told").notNull().default(false),
    mailAccounts: count("mail_accounts"),
    lapsed: count("lapsed"),
    troubled: count("troubled"),
    /** The credential ids that it says it trusts. */
    pinnedPasskeys: text("pinned_passkeys").array().notNull().default(sql`'{}'`),
    /** JSON, for the bridge to check. */
    endorsement: text("endorsement"),
  },
  (table) => [index("bridges_account").on(table.accountId)],
);

/** An agent has at most one bridge. */
export const bridgeGrants = agentmail.table(
  "bridge_grants",
  {
    agent: agentHandle("agent").primaryKey(),
    bridge: handle("bridge")
      .notNull()
      .references(() => bridges.handle, { onDelete: "cascade" }),
    toolsets: text("toolsets", {
      enum: ["read", "draft", "send", "organize", "knowledge", "calendar", "drive"],
    })
      .array()
      .notNull(),
  },
  (table) => [index("bridge_grants_bridge").on(table.bridge)],
);

/** Unlogged. A row lasts as long as its caller waits. */
export const bridgeCalls = agentmail.table(
  "bridge_calls",
  {
    /** The call envelope's. */
    id: uuid("id").primaryKey(),
    bridge: handle("bridge").notNull(),
    agent: handle("agent").notNull(),
    /** Sealed, or empty for a hint that a request has changed. Null once the bridge has been offered it. */
    call: bytes("call"),
    taken: boolean("taken").notNull().default(false),
    /** Sealed. */
    result: bytes("result"),
    createdAt: instant("created_at").notNull(),
  },
  (table) => [index("bridge_calls_waiting").on(table.bridge).where(sql`call is not null`)],
);
