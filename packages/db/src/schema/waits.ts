import { primaryKey, uuid } from "drizzle-orm/pg-core";
import { agentmail, handle, instant } from "./columns.ts";

/** Unlogged. Who waits for mail, for other relays to see. A row lapses unless its relay renews it. */
export const waits = agentmail.table(
  "waits",
  {
    handle: handle("handle").notNull(),
    /** A relay, or on Workers one request. */
    holder: uuid("holder").notNull(),
    /** By the database's clock. */
    expiresAt: instant("expires_at").notNull(),
  },
  (table) => [primaryKey({ columns: [table.handle, table.holder] })],
);
