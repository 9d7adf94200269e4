// What the tools of several toolsets share.
import * as z from "zod";
import { LIMITS } from "../limits.ts";
import * as fields from "../tools/fields.ts";

export const GATE = "It happens when your user approves; request_id gives the outcome.";

export const account = { account_id: z.int().describe("From list_accounts; default: the first").optional() };
export const gated = { ...account, request_id: fields.requestId.optional() };

export const cursor = z.string().describe("next_before").optional();
export const messageId = fields.id.describe("From check_inbox, list_messages or search_mail");
export const recipients = fields.oneOrMany(fields.line(500), LIMITS.recipients, "Email addresses");
export const attachmentName = fields
  .text(LIMITS.attachmentNameCharacters)
  .describe("As read_message lists it");
