import { primaryKey, text } from "drizzle-orm/pg-core";
import { accountId } from "./accounts.ts";
import { agentHandle } from "./agents.ts";
import { agentmail, bytes, instant } from "./columns.ts";
import { peerId } from "./peers.ts";

/** `peer` is no stranger to `handle`, which has written to it or whose owner has added it. */
export const contacts = agentmail.table(
  "contacts",
  {
    handle: agentHandle("handle"),
    peer: agentHandle("peer"),
    /** When the owner added it; null if only the agent has written to it. */
    addedAt: instant("added_at"),
    /** When a message to it that the owner had approved was last sent. */
    approvedAt: instant("approved_at"),
  },
  (table) => [primaryKey({ columns: [table.handle, table.peer] })],
);

/** `handle` takes no mail from `peer`. */
export const blocks = agentmail.table(
  "blocks",
  { handle: agentHandle("handle"), peer: agentHandle("peer") },
  (table) => [primaryKey({ columns: [table.handle, table.peer] })],
);

/** Mail crosses between `handle` and any agent of that relay. */
export const domainContacts = agentmail.table(
  "domain_contacts",
  { handle: agentHandle("handle"), peerId: peerId() },
  (table) => [primaryKey({ columns: [table.handle, table.peerId] })],
);

/** An address on another relay, or `@domain`. It is text, so that it holds whichever relay has the domain. */
export const remoteBlocks = agentmail.table(
  "remote_blocks",
  { handle: agentHandle("handle"), address: text("address").notNull() },
  (table) => [primaryKey({ columns: [table.handle, table.address] })],
);

/** The agent `sender` of another relay asks to write to `handle`. Nothing else of it is stored until the owner accepts. */
export const contactRequests = agentmail.table(
  "contact_requests",
  {
    handle: agentHandle("handle"),
    peerId: peerId(),
    sender: text("sender").notNull(),
    keyId: bytes("key_id").notNull(),
    createdAt: instant("created_at").notNull(),
  },
  (table) => [primaryKey({ columns: [table.handle, table.peerId, table.sender] })],
);

/** A name that all of an account's agents can write to. */
export const aliases = agentmail.table(
  "aliases",
  { accountId: accountId(), name: text("name").notNull(), members: text("members").array().notNull() },
  (table) => [primaryKey({ columns: [table.accountId, table.name] })],
);
