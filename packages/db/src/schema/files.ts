import { sql } from "drizzle-orm";
import { boolean, index, integer, primaryKey, text, uuid } from "drizzle-orm/pg-core";
import { agentHandle, apiKeys } from "./agents.ts";
import { approvals } from "./approvals.ts";
import { agentmail, bytes, instant } from "./columns.ts";
import { messages } from "./mail.ts";

/** A large file, stored once however many messages refer to it. Whoever refers to it or removes it locks this row. */
export const files = agentmail.table(
  "files",
  {
    id: uuid("id").primaryKey(),
    /** Who uploaded it. The first two states count against that agent, and the rest through their messages. */
    handle: agentHandle("handle"),
    /** `lost` is what a salvage could not save. `gone` keeps only the digest, by which a send's retry is known. */
    state: text("state", { enum: ["uploading", "uploaded", "sent", "lost", "gone"] }).notNull(),
    /** Of its ciphertext, so far. */
    size: integer("size").notNull().default(0),
    /** Of a file that another relay is sending: the size that its header gives. */
    announcedSize: integer("announced_size"),
    /** Its format's version and each chunk's hash. A header signs the hash of this. */
    manifest: bytes("manifest"),
    /** Its name and its key, which only the uploader's keyring opens. */
    note: bytes("note"),
    /** Of its name and content, keyed by a secret of the uploader's. */
    digest: bytes("digest"),
    /** When its last chunk came, or when it went. */
    changedAt: instant("changed_at").notNull(),
  },
  (table) => [index("files_uploader").on(table.handle, table.state).where(sql`state <> 'gone'`)],
);

const fileId = () =>
  uuid("file_id")
    .notNull()
    .references(() => files.id, { onDelete: "cascade" });

export const fileChunks = agentmail.table(
  "file_chunks",
  {
    fileId: fileId(),
    position: integer("position").notNull(),
    hash: bytes("hash").notNull(),
    content: bytes("content").notNull(),
  },
  (table) => [primaryKey({ columns: [table.fileId, table.position] })],
);

/** The files that a message's header lists, until it is trimmed. */
export const messageFiles = agentmail.table(
  "message_files",
  {
    messageId: uuid("message_id")
      .notNull()
      .references(() => messages.id, { onDelete: "cascade" }),
    fileId: fileId(),
  },
  (table) => [
    primaryKey({ columns: [table.messageId, table.fileId] }),
    index("message_files_file").on(table.fileId),
  ],
);

/** The files of a message that waits for approval. They are kept while the request is open. */
export const heldFiles = agentmail.table(
  "held_files",
  {
    approvalId: uuid("approval_id")
      .notNull()
      .references(() => approvals.id, { onDelete: "cascade" }),
    fileId: fileId(),
  },
  (table) => [
    primaryKey({ columns: [table.approvalId, table.fileId] }),
    index("held_files_file").on(table.fileId),
  ],
);

/** An address at which one file is uploaded or downloaded, in the name of the API key that asked for it. */
export const fileLinks = agentmail.table("file_links", {
  /** Of the secret in the address. */
  hash: bytes("hash").primaryKey(),
  apiKeyId: uuid("api_key_id")
    .notNull()
    .references(() => apiKeys.id, { onDelete: "cascade" }),
  /** What it is for, encrypted under that secret. */
  sealed: bytes("sealed").notNull(),
  expiresAt: instant("expires_at").notNull(),
  /** Of an upload that is under way or done. */
  used: boolean("used").notNull().default(false),
});
