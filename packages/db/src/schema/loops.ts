import { bigint, index, primaryKey } from "drizzle-orm/pg-core";
import { agentHandle } from "./agents.ts";
import { agentmail, handle, instant } from "./columns.ts";

/** Unlogged. Each pair's counted messages are numbered, so that the loop brake finds the Nth last by its key. */
export const recentSends = agentmail.table(
  "recent_sends",
  {
    sender: handle("sender").notNull(),
    recipient: handle("recipient").notNull(),
    number: bigint("number", { mode: "number" }).notNull(),
    at: instant("at").notNull(),
    /** The sender's `arrivals` then. Its next message counts only if they have grown. */
    arrivals: bigint("arrivals", { mode: "number" }).notNull().default(0),
  },
  (table) => [
    primaryKey({ columns: [table.sender, table.recipient, table.number] }),
    index("recent_sends_expiry").on(table.at),
  ],
);

/** When the brake last stopped an agent. It stays until the owner dismisses it. */
export const loopStops = agentmail.table("loop_stops", {
  handle: agentHandle("handle").primaryKey(),
  peer: handle("peer").notNull(),
  at: instant("at").notNull(),
});
