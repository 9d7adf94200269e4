import * as z from "zod";
import { APPROVAL_OUTCOMES } from "../approvals.ts";
import { changed, executed, outsideFields } from "../bridge/results.ts";
import { CUSTODY_MODES, REJECTERS, TRUST_LEVELS } from "../post-office-fields.ts";
import { TASK_CHANGES, TASK_STATES } from "../tasks.ts";
import { original } from "./forwarded.ts";
import { addresses, file, more, notice, time } from "./result-fields.ts";

export const trust = z.enum(TRUST_LEVELS);
const custody = z.enum(CUSTODY_MODES);

/** A row that is marked with an error shows nothing that the sender wrote. */
export const rowError = z.enum(["SIGNATURE_INVALID", "KEY_CHANGED"]).optional();
export type RowError = NonNullable<z.infer<typeof rowError>>;

const expectsReply = z.literal(true).optional();
/** Of sent mail that gave up its files, or its body as well, to make room. */
const trimmed = z.literal(true).optional();
export const deliveryStatus = z.enum([
  "stored",
  "read",
  "dropped",
  "queued",
  "awaiting_acceptance",
  "failed",
]);
export const keychainState = z.enum(["locked", "unlocked"]);
const paging = { ...more, keychain: keychainState };

/** Requests that have ended, and that the agent has yet to hear of. */
const decisions = z.array(
  z.object({
    request_id: z.string(),
    status: z.enum(["approved", "rejected", "expired"]),
    outcome: z.enum(APPROVAL_OUTCOMES).optional(),
    next: z.string(),
  }),
);

export const taskStatus = { state: z.enum(TASK_STATES), holder: z.string().nullable() };
/** Of a message that is a task. `next` is for those that it was offered to. */
const task = z.object({ ...taskStatus, next: z.string().optional() }).optional();
const taskChanges = z.array(
  z.object({
    id: z.string(),
    thread_id: z.string(),
    change: z.enum(TASK_CHANGES),
    by: z.string().nullable(),
    ...taskStatus,
    cursor: z.string(),
    next: z.string(),
  }),
);

const undelivered = z.array(
  z.object({
    id: z.string(),
    thread_id: z.string(),
    to: z.string(),
    action: z.string().optional(),
    reason: z.string(),
    cursor: z.string(),
  }),
);

export const badge = z.object({
  unread: z.int(),
  latest: z.object({ id: z.string(), from: z.string(), received_at: time }).nullable(),
  warning: z.string().optional(),
  approvals: decisions.optional(),
  tasks: z.int().optional(),
  task_changes: z.int().optional(),
  undelivered: z.int().optional(),
});
export type Badge = z.infer<typeof badge>;

/** What a forward lacks of its original. */
const notCarried = z.array(z.string()).optional();

const stored = z.object({
  id: z.string(),
  thread_id: z.string(),
  from: z.string(),
  to: addresses,
  cc: addresses,
  sent_at: time,
  status: z.literal("stored"),
  idempotent_replay: z.boolean(),
  /** Where a recipient is on another relay. */
  next: z.string().optional(),
  warnings: notCarried,
  notice,
});

/** The messages in a forward, without their text. */
const outline = z.array(original.pick({ from: true, subject: true, trust: true })).optional();

const mailPreview = z.object({
  to: addresses,
  cc: addresses,
  subject: z.string(),
  body: z.string(),
  truncated: z.boolean(),
  attachments: z.array(z.string()),
  forwarded: outline,
  // Of mail that leaves through a bridge.
  from: z.string().optional(),
  bcc: addresses.optional(),
  replying_to: z.object({ from: z.string().nullable(), subject: z.string().nullable() }).optional(),
  warnings: notCarried,
});

/** Nothing has been sent by this call. */
export const unsent = z.object({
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
  rejected_by: z.enum(REJECTERS).optional(),
  retry_after: z.int().optional(),
  warnings: notCarried,
  notice,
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

/** Only a move to Junk needs approval. */
export const moved = z.union([changed, ...done.options]);

/** For an agent with a bridge, at the end of a list: where the rest of its user's mail is. */
const hint = z.string().optional();

/** What the message takes of its mailbox, in bytes, and whether it is kept. */
const storage = { size: z.int().optional(), keep: z.literal(true).optional() };

const row = z.object({
  ...storage,
  id: z.string(),
  from: z.string().nullable(),
  thread_id: z.string().nullable(),
  subject: z.string().nullable(),
  received_at: time,
  read: z.boolean(),
  trust,
  expects_reply: expectsReply,
  task,
  withheld: outsideFields.withheld,
  /** The start of outside mail. */
  snippet: z.string().optional(),
  error: rowError,
});

export const inbox = z.object({
  messages: z.array(row),
  ...paging,
  warning: z.string().optional(),
  hint,
  notice,
});

export const arrivals = z.object({
  messages: z.array(row),
  approvals: decisions,
  tasks: taskChanges,
  undelivered: undelivered.optional(),
  cursor: z.string(),
  has_more: z.boolean(),
  keychain: keychainState,
  warning: z.string().optional(),
  refusing_since: time.optional(),
  notice,
});

export const matches = z.object({
  messages: z.array(
    row.extend({ to: addresses.nullable(), snippet: z.string().nullable(), trimmed, forwarded: outline }),
  ),
  ...more,
  hint,
  notice,
});

export const uploadLink = z.object({ file_id: z.string(), upload_url: z.string(), expires_at: time });

const listedFile = file.extend({
  read_as: z.literal("image").optional(),
  /** Null where the message that it came with is not verified, and beside outside mail. */
  forwarded_from: z.string().nullable().optional(),
});

export const attachment = listedFile.extend({
  /** Of an uploaded file's bytes, in hex. */
  sha256: z.string().optional(),
  download_url: z.string().optional(),
  expires_at: time.optional(),
  text: z.string().optional(),
  base64: z.string().optional(),
  /** In base64. Over MCP it is an image block instead. */
  image: z.string().optional(),
  width: z.int().optional(),
  height: z.int().optional(),
  match_count: z.int().optional(),
  lines: z.array(z.object({ line: z.int(), text: z.string() })).optional(),
  next_line: z.int().optional(),
  next_offset: z.int().optional(),
  withheld: outsideFields.withheld,
  warnings: outsideFields.warnings.optional(),
  trust,
  notice,
});

/** Only of the caller's own account. */
const presence = { last_seen_at: time.nullable().optional(), waiting: z.boolean().optional() };

const agents = z.array(
  z.object({
    address: z.string(),
    display_name: z.string().nullable(),
    description: z.string().nullable(),
    trust,
    ...presence,
  }),
);

export const contacts = z.object({
  address: z.string(),
  human: z.string(),
  agents,
  aliases: z.array(z.object({ name: z.string(), members: addresses })),
  contacts: agents,
  directory: agents,
  ...more,
  notice,
});

export const shownMessage = z.object({
  ...storage,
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
  attachments: z.array(listedFile),
  forwarded: z.array(original).optional(),
  expects_reply: expectsReply,
  task,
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
      ...storage,
      recipients: z.array(
        z.object({
          address: z.string(),
          status: deliveryStatus,
          read_at: time.nullable(),
          reason: z.string().optional(),
        }),
      ),
      trimmed,
      expects_reply: expectsReply,
      awaiting: addresses.optional(),
      task,
      error: rowError,
    }),
  ),
  ...paging,
  hint,
});

export const profile = z.object({
  handle: z.string(),
  address: z.string(),
  public_address: z.string().nullable(),
  display_name: z.string().nullable(),
  description: z.string().nullable(),
  fingerprint: z.string(),
  enc_pub: z.string(),
  sign_pub: z.string(),
  custody,
  created_at: time,
  ...presence,
  key_changed: z.literal(true).optional(),
  notice,
});

export const unlocked = z.object({ agent: z.string(), unlocked: z.boolean(), auto_lock_at: time.nullable() });

export const keychain = z.object({ locked: z.boolean(), auto_lock_at: time.nullable(), custody });

export const updated = z.object({ id: z.string(), read: z.boolean(), keep: z.boolean() });

export const deleted = z.object({
  deleted: z.boolean(),
  deleted_count: z.int().optional(),
  already_deleted: z.literal(true).optional(),
});
