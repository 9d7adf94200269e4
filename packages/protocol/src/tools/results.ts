import * as z from "zod";
import { APPROVAL_STATES } from "../approvals.ts";
import { executed, outsideFields } from "../bridge/results.ts";
import { CUSTODY_MODES, TRUST_LEVELS } from "../post-office.ts";
import { addresses, file, more, notice, time } from "./result-fields.ts";

const trust = z.enum(TRUST_LEVELS);
const custody = z.enum(CUSTODY_MODES);

/** A row that is marked with an error shows nothing that the sender wrote. */
const rowError = z.enum(["SIGNATURE_INVALID", "KEY_CHANGED"]).optional();
export type RowError = NonNullable<z.infer<typeof rowError>>;

const expectsReply = z.literal(true).optional();
/** Of sent mail that gave up its files, or its body as well, to make room. */
const trimmed = z.literal(true).optional();
const deliveryStatus = z.enum(["stored", "read", "dropped"]);
export type DeliveryStatus = z.infer<typeof deliveryStatus>;
const keychainState = z.enum(["locked", "unlocked"]);
const paging = { ...more, keychain: keychainState };

/** Decided, and not yet followed by a call with its `request_id`. */
const decisions = z.array(
  z.object({ request_id: z.string(), status: z.enum(APPROVAL_STATES), next: z.string() }),
);

export const badge = z.object({
  unread: z.int(),
  latest: z.object({ id: z.string(), from: z.string(), received_at: time }).nullable(),
  warning: z.string().optional(),
  approvals: decisions.optional(),
});
export type Badge = z.infer<typeof badge>;

const stored = z.object({
  id: z.string(),
  thread_id: z.string(),
  from: z.string(),
  to: addresses,
  cc: addresses,
  sent_at: time,
  status: z.literal("stored"),
  idempotent_replay: z.boolean(),
});

const mailPreview = z.object({
  to: addresses,
  cc: addresses,
  subject: z.string(),
  body: z.string(),
  truncated: z.boolean(),
  attachments: z.array(z.string()),
  // Of mail that leaves through a bridge.
  from: z.string().optional(),
  bcc: addresses.optional(),
  replying_to: z.object({ from: z.string().nullable(), subject: z.string().nullable() }).optional(),
});

/** Nothing has been sent by this call. */
const unsent = z.object({
  status: z.enum([
    "approval_required",
    "awaiting_approval",
    "rejected",
    "expired",
    "executing",
    "unknown",
    "rate_limited",
  ]),
  request_id: z.string().optional(),
  preview: mailPreview.optional(),
  approval_url: z.string().optional(),
  expires_at: time.optional(),
  note: z.string().nullable().optional(),
  rejected_by: z.enum(["owner", "api_key"]).optional(),
  retry_after: z.int().optional(),
  next: z.string(),
});

export const sent = z.discriminatedUnion("status", [stored, unsent]);
export const sentOutside = z.discriminatedUnion("status", [executed, unsent]);
export const replied = z.discriminatedUnion("status", [stored, unsent, executed]);

/** Of a bridge's gated tool that sends no mail. */
export const doneAfter = <Preview extends z.ZodRawShape>(preview: Preview) =>
  z.discriminatedUnion("status", [
    executed,
    unsent.extend({ preview: z.object({ action: z.string(), ...preview }).optional() }),
  ]);

export const done = doneAfter({});

const row = z.object({
  id: z.string(),
  from: z.string().nullable(),
  thread_id: z.string().nullable(),
  subject: z.string().nullable(),
  received_at: time,
  read: z.boolean(),
  trust,
  expects_reply: expectsReply,
  withheld: outsideFields.withheld,
  error: rowError,
});

export const inbox = z.object({ messages: z.array(row), ...paging, warning: z.string().optional(), notice });

export const arrivals = z.object({
  messages: z.array(row),
  approvals: decisions,
  cursor: z.string(),
  has_more: z.boolean(),
  keychain: keychainState,
  warning: z.string().optional(),
  refusing_since: time.optional(),
  notice,
});

export const matches = z.object({
  messages: z.array(row.extend({ to: addresses.nullable(), snippet: z.string().nullable(), trimmed })),
  ...more,
  notice,
});

export const attachment = file.extend({
  text: z.string().optional(),
  base64: z.string().optional(),
  next_offset: z.int().optional(),
  withheld: outsideFields.withheld,
  warnings: outsideFields.warnings.optional(),
  trust,
  notice,
});

const agents = z.array(
  z.object({
    address: z.string(),
    display_name: z.string().nullable(),
    description: z.string().nullable(),
    trust,
  }),
);

export const contacts = z.object({
  address: z.string(),
  agents,
  aliases: z.array(z.object({ name: z.string(), members: addresses })),
  contacts: agents,
  directory: agents,
  ...more,
  notice,
});

const shownMessage = z.object({
  id: z.string(),
  thread_id: z.string().nullable(),
  from: z.string().nullable(),
  to: addresses.nullable(),
  cc: addresses.nullable(),
  subject: z.string().nullable(),
  body: z.string().nullable(),
  in_reply_to: z.string().nullable(),
  sent_at: time.nullable(),
  received_at: time,
  read: z.boolean(),
  signature_valid: z.boolean(),
  trust,
  attachments: z.array(file),
  expects_reply: expectsReply,
  trimmed,
  next_offset: z.int().optional(),
  error: rowError,
  ...z.object(outsideFields).partial().shape,
  headers: z.array(z.object({ name: z.string(), value: z.string() })).optional(),
});
export type ShownMessage = z.infer<typeof shownMessage>;

export const message = shownMessage.extend({ notice });

export const thread = z.object({
  thread_id: z.string(),
  messages: z.array(shownMessage),
  ...paging,
  warnings: outsideFields.warnings.optional(),
  notice,
});

export const sentList = z.object({
  messages: z.array(
    z.object({
      id: z.string(),
      thread_id: z.string().nullable(),
      to: addresses.nullable(),
      subject: z.string().nullable(),
      sent_at: time.nullable(),
      read_at: time.nullable(),
      status: deliveryStatus,
      recipients: z.array(
        z.object({ address: z.string(), status: deliveryStatus, read_at: time.nullable() }),
      ),
      trimmed,
      expects_reply: expectsReply,
      awaiting: addresses.optional(),
      error: rowError,
    }),
  ),
  ...paging,
});

export const profile = z.object({
  handle: z.string(),
  address: z.string(),
  display_name: z.string().nullable(),
  description: z.string().nullable(),
  fingerprint: z.string(),
  enc_pub: z.string(),
  sign_pub: z.string(),
  custody,
  created_at: time,
  key_changed: z.literal(true).optional(),
  notice,
});

export const unlocked = z.object({ agent: z.string(), unlocked: z.boolean(), auto_lock_at: time.nullable() });

export const keychain = z.object({ locked: z.boolean(), auto_lock_at: time.nullable(), custody });

export const deleted = z.object({ deleted: z.boolean(), already_deleted: z.literal(true).optional() });
