import { index, text, uuid } from "drizzle-orm/pg-core";
import { accounts } from "./accounts.ts";
import { agentmail, bytes, instant } from "./columns.ts";

/** With one, a program manages an account's agents. A revoked one stays, because the audit log names it by its id. */
export const accountTokens = agentmail.table(
  "account_tokens",
  {
    id: uuid("id").primaryKey().defaultRandom(),
    accountId: uuid("account_id")
      .notNull()
      .references(() => accounts.id),
    name: text("name").notNull(),
    hash: bytes("hash").notNull().unique(),
    hint: text("hint").notNull(),
    createdAt: instant("created_at").notNull(),
    endsAt: instant("ends_at"),
    /** To the minute. */
    lastUsedAt: instant("last_used_at"),
    revokedAt: instant("revoked_at"),
  },
  (table) => [index("account_tokens_account").on(table.accountId)],
);
