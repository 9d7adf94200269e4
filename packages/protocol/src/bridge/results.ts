import * as z from "zod";
import { addresses, file, more, notice, time } from "../tools/result-fields.ts";
import { TOOLSETS } from "./names.ts";

const warnings = z.array(z.string());

/** Of an event or a file. It is withheld where the guard flagged it. */
export const screened = { withheld: z.literal(true).optional(), warnings: warnings.optional() };

/** What a message from outside has beyond one from an agent. */
export const outsideFields = {
  from_name: z.string().nullable(),
  /** Only where it differs from the sender. */
  reply_to: addresses.optional(),
  account_id: z.int(),
  folder: z.string(),
  /** The guard flagged it, and its owner has not released it. */
  withheld: z.literal(true).optional(),
  warnings,
};

/** In the summary of a bridged copy. */
export const outside = z.object({
  ...outsideFields,
  from: z.string().nullable(),
  to: addresses,
  cc: addresses,
  sent_at: time.nullable(),
  attachments: z.array(file),
  /** The copy's body is only the start of the text. */
  cut: z.literal(true).optional(),
});
type Outside = z.output<typeof outside>;

const row = z.object({
  id: z.string(),
  thread_id: z.string(),
  from: z.string().nullable(),
  to: addresses,
  subject: z.string().nullable(),
  received_at: time,
  /** At the provider. Null where only the index was asked. */
  read: z.boolean().nullable(),
  flagged: z.boolean().optional(),
  answered: z.boolean().optional(),
  size: z.int(),
  labels: z.array(z.string()).optional(),
  snippet: z.string().optional(),
  has_attachments: z.boolean().optional(),
  trust: z.literal("external"),
  ...outsideFields,
  warnings: warnings.optional(),
});
export type OutsideRow = z.output<typeof row>;

/** All of a message that a reader may be shown, guarded and masked. */
export type OutsideMessage = Omit<Outside, "account_id" | "folder" | "cut"> & {
  subject: string | null;
  body: string | null;
};

export const messages = z.object({
  messages: z.array(row),
  ...more,
  warnings: warnings.optional(),
  notice,
});

export const accounts = z.object({
  accounts: z.array(
    z.object({
      account_id: z.int(),
      address: z.string(),
      default: z.boolean(),
      toolsets: z.array(z.enum(TOOLSETS)),
      watched_folders: z.array(z.string()),
      masked: z.boolean(),
      /** The calendar's, where one is connected. */
      zone: z.string().optional(),
      problem: z.string().optional(),
    }),
  ),
});

export const folders = z.object({
  folders: z.array(
    z.object({
      folder: z.string(),
      role: z.string().nullable(),
      total: z.int().optional(),
      unread: z.int().optional(),
    }),
  ),
  ...more,
});

export const indexStatus = z.object({
  folders: z.array(
    z.object({
      folder: z.string(),
      indexed: z.int(),
      /** Null until the provider has been asked. */
      remaining: z.int().nullable(),
      synced_at: time.nullable(),
    }),
  ),
});

export const help = z.object({ text: z.string() });

export const draft = z.object({ id: z.string(), folder: z.string() });

export const changed = z.object({ message_ids: z.array(z.string()), folder: z.string().optional() });

export const folder = z.object({ folder: z.string() });

export const saved = z.object({ path: z.string(), size: z.int() });

export const executed = z.object({
  status: z.literal("executed"),
  success: z.boolean(),
  provider_result: z.object({
    /** The Message-ID header of what was sent. */
    message_id: z.string().optional(),
    accepted: z.array(z.string()).optional(),
    refused: z.array(z.object({ address: z.string(), reason: z.string() })).optional(),
    saved_to_sent: z.boolean().optional(),
    /** The text that went out is not the one that was proposed. */
    edited_by_owner: z.boolean().optional(),
    trashed: z.int().optional(),
    moved: z.int().optional(),
    folder: z.string().optional(),
    http_status: z.int().optional(),
    event_id: z.string().optional(),
    file_id: z.string().optional(),
  }),
});
