import { boolean, primaryKey } from "drizzle-orm/pg-core";
import { agentHandle } from "./agents.ts";
import { agentmail, instant } from "./columns.ts";

/** When an agent's mail to its human last caused a push. Questions are counted apart from its other mail. */
export const mailPushes = agentmail.table(
  "mail_pushes",
  { handle: agentHandle("handle"), question: boolean("question").notNull(), at: instant("at").notNull() },
  (table) => [primaryKey({ columns: [table.handle, table.question] })],
);
