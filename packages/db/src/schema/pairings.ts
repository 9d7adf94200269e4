import { boolean, index, text, uuid } from "drizzle-orm/pg-core";
import { accountId } from "./accounts.ts";
import { sendPolicy } from "./agents.ts";
import { agentmail, bytes, handle, instant } from "./columns.ts";

/** A one-use code with which a machine makes an agent's keys. */
export const pairings = agentmail.table(
  "pairings",
  {
    id: uuid("id").primaryKey().defaultRandom(),
    hash: bytes("hash").notNull().unique(),
    accountId: accountId(),
    handle: handle("handle").notNull(),
    displayName: text("display_name"),
    description: text("description"),
    sendPolicy: sendPolicy(),
    accepts: text("accepts", { enum: ["anyone", "contacts"] }),
    isolated: boolean("isolated"),
    /** Who made the code, and so makes the agent. Null in an older row, which the account made. */
    actor: text("actor"),
    /** For an agent that exists, and whose keys are lost. */
    startsOver: boolean("starts_over").notNull().default(false),
    /** Of the keys that were made with it. Null until it is used. */
    keyId: bytes("key_id"),
    expiresAt: instant("expires_at").notNull(),
  },
  (table) => [index("pairings_account").on(table.accountId)],
);
