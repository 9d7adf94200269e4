import { boolean, index, primaryKey, text, uuid } from "drizzle-orm/pg-core";
import { accountId } from "./accounts.ts";
import { agentmail, handle, instant } from "./columns.ts";

/** What a bridge has told its owner of a reply rule. It holds nothing of the mail. */
export const ruleNotices = agentmail.table(
  "rule_notices",
  {
    /** It may have been revoked since. */
    bridge: handle("bridge").notNull(),
    /** Of the bridge's choosing. */
    id: uuid("id").notNull(),
    accountId: accountId(),
    rule: text("rule").notNull(),
    news: text("news", { enum: ["replied", "not_drafted", "not_sent", "ended", "suspended"] }).notNull(),
    createdAt: instant("created_at").notNull(),
    seen: boolean("seen").notNull().default(false),
  },
  (table) => [
    primaryKey({ columns: [table.bridge, table.id] }),
    index("rule_notices_account").on(table.accountId, table.createdAt),
  ],
);
