// The tools of a bridge. An agent is shown only those of the toolsets that it was granted.
import * as z from "zod";
import { LIMITS } from "../limits.ts";
import { DELETES, MARKS, READS, SENDS, WRITES } from "../tools/annotations.ts";
import * as fields from "../tools/fields.ts";
import { done, moved, sentOutside } from "../tools/results.ts";
import { CALENDAR_TOOLS } from "./calendar-tools.ts";
import { DRIVE_TOOLS } from "./drive-tools.ts";
import { account, attachmentName, cursor, GATE, gated, messageId, recipients } from "./fields.ts";
import { KNOWLEDGE_TOOLS } from "./knowledge-tools.ts";
import type { Toolset } from "./names.ts";
import * as results from "./results.ts";

export const MAIL_ORDERS = ["newest", "oldest", "from", "subject", "largest"] as const;

const LONGEST_FOLDER = 500;

const folder = fields.line(LONGEST_FOLDER);
const folderPath = folder.describe("A path, with / between levels");
const messageIds = fields.oneOrMany(
  fields.id,
  LIMITS.pageSize,
  `Up to ${LIMITS.pageSize} ids, of one mail account`,
  1,
);
const attachments = fields
  .oneOrMany(
    fields.line(500),
    LIMITS.attachments,
    "Each a registered file's name, an upload's file_id, or MESSAGE_ID/NAME of a received one",
  )
  .register(fields.fileNames)
  .optional();
const format = z.enum(["text", "markdown"]).describe("markdown is sent as HTML too").optional();
const filter = (description: string) => fields.line(200).describe(description).optional();
const moment = (description: string) => fields.line(40).describe(description).optional();

const DRAFT = {
  to: recipients.optional(),
  cc: recipients.optional(),
  bcc: recipients.optional(),
  subject: fields.subject.optional(),
  attachments,
  format,
};

export const BRIDGE_TOOLS = {
  list_accounts: {
    toolset: "read",
    description: "List the real mail accounts that you may use, and what you may do in each.",
    annotations: READS,
    input: z.strictObject(account),
    result: results.accounts,
  },
  list_folders: {
    toolset: "read",
    description: "List a mail account's folders, with their roles and counts.",
    annotations: READS,
    input: z.strictObject({ before: cursor, ...account }),
    result: results.folders,
  },
  list_messages: {
    toolset: "read",
    description:
      "List a folder of a real mail account, with snippets. The ids work in read_message, get_thread and read_attachment. Marks nothing read.",
    annotations: READS,
    input: z.strictObject({
      folder: folder.default("INBOX"),
      unread_only: z.boolean().default(false),
      order: z.enum(MAIL_ORDERS).default("newest"),
      limit: fields.limit(20),
      before: cursor,
      ...account,
    }),
    result: results.messages,
  },
  search_mail: {
    toolset: "read",
    description:
      "Search a real mail account, newest first, in the local index and at the provider. Gmail takes its own syntax, such as label:x. Marks nothing read. warnings says what could not be searched.",
    annotations: READS,
    input: z.strictObject({
      query: fields.line(500).describe('Words or "phrases" that must all occur').optional(),
      folder: folder.describe("Default: all but Trash and Junk").optional(),
      from: filter("Part of the sender's name or address"),
      to: filter("Part of a recipient's"),
      subject: filter("Part of the subject"),
      since: moment("A date in UTC, or an RFC 3339 time"),
      until: moment("The same; not included"),
      unread_only: z.boolean().default(false),
      index_only: z.boolean().describe("Faster, and only in indexed folders").default(false),
      limit: fields.limit(20),
      before: cursor,
      ...account,
    }),
    result: results.messages,
  },
  index_status: {
    toolset: "read",
    description: "See which folders are in the local search index, and how far it has come.",
    annotations: READS,
    input: z.strictObject(account),
    result: results.indexStatus,
  },
  help: {
    toolset: "read",
    description: "Read how the tools for real mail fit together, and what needs approval.",
    annotations: READS,
    input: z.strictObject(account),
    result: results.help,
  },
  create_draft: {
    toolset: "draft",
    description:
      "Save a draft for your user to send from their own mail program. With reply_to_id, its recipient, subject and thread come from that message. Sends nothing.",
    annotations: WRITES,
    input: z.strictObject({
      ...DRAFT,
      body: fields.body,
      reply_to_id: fields.id.describe("The message that it answers").optional(),
      ...account,
    }),
    result: results.draft,
  },
  edit_draft: {
    toolset: "draft",
    description:
      "Change a draft that you made. What you leave out stays, and the earlier version goes to Trash. FORBIDDEN for any other message.",
    annotations: WRITES,
    input: z.strictObject({
      draft_id: fields.id.describe("From create_draft"),
      ...DRAFT,
      body: fields.body.optional(),
      ...account,
    }),
    result: results.draft,
  },
  send_mail: {
    toolset: "send",
    description: `Send real email from your user's account: give to, subject and body. The signature is added. ${GATE}`,
    annotations: SENDS,
    input: z.strictObject({
      ...DRAFT,
      body: fields.body.optional(),
      forward: fields.id.describe("A message to pass on, with its files").optional(),
      in_reply_to: fields.id.describe("A message whose thread it joins").optional(),
      draft_id: fields.id.describe("A draft to send as it is").optional(),
      ...gated,
    }),
    result: sentOutside,
  },
  reply_mail: {
    toolset: "send",
    description: `Answer real email. It goes to From, never to reply_to; subject, thread and signature are set for you. ${GATE}`,
    annotations: SENDS,
    input: z.strictObject({
      message_id: messageId,
      body: fields.body,
      cc: recipients.optional(),
      reply_all: z.boolean().optional(),
      quote: z.boolean().describe("Quote the original below").optional(),
      attachments,
      format,
      folder: folder.describe("Whose signature and files to use; default: the message's folder").optional(),
      ...gated,
    }),
    result: sentOutside,
  },
  set_flags: {
    toolset: "organize",
    description: "Mark real mail read or unread, flagged or answered, at the provider. It cannot delete.",
    annotations: MARKS,
    input: z.strictObject({
      message_ids: messageIds,
      read: z.boolean().optional(),
      flagged: z.boolean().optional(),
      answered: z.boolean().optional(),
      ...account,
    }),
    result: results.changed,
  },
  move_messages: {
    toolset: "organize",
    description:
      "Move real mail to a folder. The ids stay. Junk needs your user's approval. For Trash, use trash_messages.",
    annotations: MARKS,
    input: z.strictObject({ message_ids: messageIds, to_folder: folderPath, ...gated }),
    result: moved,
  },
  copy_messages: {
    toolset: "organize",
    description: "Copy real mail to a folder, which on Gmail adds that label. Gives the copies' ids.",
    annotations: WRITES,
    input: z.strictObject({ message_ids: messageIds, to_folder: folderPath, ...account }),
    result: results.changed,
  },
  create_folder: {
    toolset: "organize",
    description: "Make a folder in a real mail account. Fails if it exists.",
    annotations: WRITES,
    input: z.strictObject({ folder: folderPath, ...account }),
    result: results.folder,
  },
  rename_folder: {
    toolset: "organize",
    description:
      "Rename or move a folder, with its subfolders. Not one with a role, and not into Trash or Junk: use trash_folder.",
    annotations: WRITES,
    input: z.strictObject({
      folder: folderPath,
      new_name: folder.describe("Its whole new path"),
      ...account,
    }),
    result: results.folder,
  },
  save_attachment: {
    toolset: "organize",
    description:
      "Save an attachment in the download folder on the bridge's machine. No file is replaced: a taken name gets a number.",
    annotations: WRITES,
    input: z.strictObject({
      message_id: messageId,
      name: attachmentName,
      ...account,
    }),
    result: results.saved,
  },
  trash_messages: {
    toolset: "organize",
    description: `Move real mail to Trash. It is not deleted for good. ${GATE}`,
    annotations: DELETES,
    input: z.strictObject({ message_ids: messageIds, ...gated }),
    result: done,
  },
  trash_folder: {
    toolset: "organize",
    description: `Move a folder, with its mail and subfolders, into Trash. ${GATE}`,
    annotations: DELETES,
    input: z.strictObject({ folder: folderPath, ...gated }),
    result: done,
  },
  unsubscribe: {
    toolset: "organize",
    description: `Leave the list that a message came from, as its List-Unsubscribe header offers. ${GATE}`,
    annotations: SENDS,
    input: z.strictObject({ message_id: messageId, ...gated }),
    result: done,
  },
  ...KNOWLEDGE_TOOLS,
  ...CALENDAR_TOOLS,
  ...DRIVE_TOOLS,
} as const satisfies Record<string, { toolset: Toolset; [member: string]: unknown }>;

export type BridgeToolName = keyof typeof BRIDGE_TOOLS;

export const BRIDGE_TOOL_NAMES = Object.keys(BRIDGE_TOOLS) as BridgeToolName[];

export const isBridgeToolName = (name: string): name is BridgeToolName => Object.hasOwn(BRIDGE_TOOLS, name);

export const bridgeToolsOf = (toolsets: readonly Toolset[]) =>
  BRIDGE_TOOL_NAMES.filter((name) => toolsets.includes(BRIDGE_TOOLS[name].toolset));
