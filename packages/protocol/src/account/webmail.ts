import * as z from "zod";
import { LIMITS } from "../limits.ts";
import * as fields from "../tools/fields.ts";
import type { DeliveryStatus, ShownMessage } from "../tools/results.ts";

export const browseQuery = z.strictObject({
  folder: z.enum(["inbox", "sent", "thread"]).default("inbox"),
  thread_id: fields.id.optional(),
  bodies: z.boolean().default(false),
  limit: fields.limit(25),
  before: fields.before,
});
export type BrowseQuery = z.output<typeof browseQuery>;

/** `read` says whether the agent has read it. */
export interface WebmailMessage extends ShownMessage {
  thread_id: string;
  outgoing: boolean;
  /** Of sent mail. */
  recipients: { address: string; status: DeliveryStatus; read_at: string | null }[];
}

export interface WebmailPage {
  /** Newest first. */
  messages: WebmailMessage[];
  next_before: string | null;
  locked: boolean;
}

/** The tools that an owner may call as their agent. */
export const OWNER_TOOLS = ["send_message", "reply", "delete_message"] as const;
export type OwnerTool = (typeof OWNER_TOOLS)[number];

export const attachmentQuery = z.strictObject({
  id: fields.id,
  name: fields.text(LIMITS.attachmentNameCharacters),
});
