import * as z from "zod";
import { LIMITS } from "../limits.ts";
import * as fields from "../tools/fields.ts";

export const browseQuery = z.strictObject({
  folder: z.enum(["inbox", "owed", "sent", "thread"]).default("inbox"),
  thread_id: fields.id.optional(),
  bodies: z.boolean().default(false),
  previews: z.boolean().optional(),
  limit: fields.limit(25),
  before: fields.before,
});
export type BrowseQuery = z.output<typeof browseQuery>;

/** All that is given must hold. */
export const mailSearch = z.strictObject({
  folder: z.enum(["inbox", "sent"]).default("inbox"),
  query: fields.text(500).optional(),
  /** The sender, or of sent mail a recipient. */
  party: fields.text(320).optional(),
  /** By the agent, or of sent mail by a recipient. */
  unread: z.boolean().optional(),
  has_files: z.boolean().optional(),
  limit: fields.limit(25),
  before: fields.before,
});
export type MailSearch = z.output<typeof mailSearch>;

/** The tools that an owner may call as their agent. */
export const OWNER_TOOLS = ["send_message", "reply", "delete_message"] as const;
export type OwnerTool = (typeof OWNER_TOOLS)[number];

export const attachmentQuery = z.strictObject({
  id: fields.id,
  name: fields.text(LIMITS.attachmentNameCharacters),
});
