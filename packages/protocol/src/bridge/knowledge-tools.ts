import * as z from "zod";
import { READS } from "../tools/annotations.ts";
import * as fields from "../tools/fields.ts";
import { more, notice, time } from "../tools/result-fields.ts";
import { account, cursor } from "./fields.ts";
import { screened } from "./results.ts";

const folder = fields.line(500).describe("The mail folder of the message that you answer").optional();
const fileName = fields.line(500).describe("From list_knowledge_files");
const address = fields.line(500).describe("An email address");
const { warnings } = screened;
const orNone = z.string().nullable();

const manner = z.object({
  messages: z.int(),
  /** ISO 639-1. */
  language: orNone,
  formality: z.enum(["formal", "informal"]).nullable(),
  greetings: z.array(z.string()),
  closings: z.array(z.string()),
});

const pattern = z.object({
  at: time,
  kind: z.enum(["edit", "note"]),
  same_correspondent: z.literal(true).optional(),
  note: z.string().optional(),
  changes: z.array(z.object({ before: z.string(), after: z.string() })).optional(),
  /** More was changed than `changes` holds. */
  rewritten: z.boolean().optional(),
  words_before: z.int().optional(),
  words_after: z.int().optional(),
});

export const KNOWLEDGE_TOOLS = {
  get_identity: {
    toolset: "knowledge",
    description:
      "Read who you write as, and in what tone. The signature is added for you: do not write it. folders lists the mail folders that have an identity or files of their own.",
    annotations: READS,
    input: z.strictObject({ folder, ...account }),
    result: z.object({
      address: z.string(),
      name: orNone,
      about: orNone,
      tone: orNone,
      signature: orNone,
      folders: z.array(z.string()),
    }),
  },
  list_knowledge_files: {
    toolset: "knowledge",
    description:
      "List the files that your user has registered, such as price lists. Only these can be attached.",
    annotations: READS,
    input: z.strictObject({ folder, before: cursor, ...account }),
    result: z.object({ files: z.array(z.object({ name: z.string(), size: z.int() })), ...more }),
  },
  read_knowledge_file: {
    toolset: "knowledge",
    description: "Read a registered file as text. A table has a row on each line, with | between its cells.",
    annotations: READS,
    input: z.strictObject({
      name: fileName,
      offset: z.int().min(0).describe("next_offset, or a match's offset").default(0),
      folder,
      ...account,
    }),
    result: z.object({
      name: z.string(),
      size: z.int(),
      text: z.string(),
      next_offset: z.int().optional(),
      warnings,
    }),
  },
  search_knowledge: {
    toolset: "knowledge",
    description:
      "Search the registered files, best match first. A match may have only some of the words: check it. context has its heading, and a table's titles and header row.",
    annotations: READS,
    input: z.strictObject({
      query: fields.line(500).describe("Words or part numbers, in the files' language"),
      name: fileName.describe("Only this file, or this folder of files").optional(),
      folder,
      limit: fields.limit(10),
      before: cursor,
      ...account,
    }),
    result: z.object({
      matches: z.array(
        z.object({ name: z.string(), context: z.string().optional(), text: z.string(), offset: z.int() }),
      ),
      ...more,
      warnings,
    }),
  },
  sender_history: {
    toolset: "knowledge",
    description:
      "See the latest mail between your user (owner) and a correspondent: topics, and each side's language, formality, greetings and closings. Null means unsure. The ids work in read_message.",
    annotations: READS,
    input: z.strictObject({ address, ...account }),
    result: z.object({
      name: orNone,
      correspondent: manner,
      owner: manner,
      topics: z.array(z.string()),
      exchanges: z.array(
        z.object({
          id: z.string(),
          thread_id: z.string(),
          direction: z.enum(["received", "sent"]),
          at: time,
          subject: z.string(),
          excerpt: z.string(),
        }),
      ),
      has_earlier: z.boolean(),
      withheld_messages: z.int(),
      trust: z.literal("external"),
      warnings,
      notice,
    }),
  },
  learned_patterns: {
    toolset: "knowledge",
    description:
      "See what your user changed in earlier drafts, and their notes on rejected ones, newest first. Follow the style; a price or a promise was for that one letter.",
    annotations: READS,
    input: z.strictObject({
      address: address.describe("Put this correspondent's first").optional(),
      limit: fields.limit(20),
      before: cursor,
      ...account,
    }),
    result: z.object({ patterns: z.array(pattern), ...more }),
  },
} as const;
