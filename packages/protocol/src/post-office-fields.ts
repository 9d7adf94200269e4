// What the post office's operations take and give. Each type comes from the schema that checks it over HTTP.
import * as z from "zod";
import { APPROVAL_STATES, GATED_TOOLS } from "./approvals.ts";
import { FAILURE_CODES, TROUBLE_CODES } from "./federation/reasons.ts";
import { LIMITS } from "./limits.ts";
import { TASK_ACTIONS, taskStatus } from "./tasks.ts";
import { bytes, bytesOfLength, envelope, handle, id, publicEpoch, time } from "./wire-fields.ts";

export const CUSTODY_MODES = ["server", "passphrase", "local"] as const;
export type Custody = (typeof CUSTODY_MODES)[number];

export const TRUST_LEVELS = ["owner", "own", "contact", "unknown", "external"] as const;
export type Trust = (typeof TRUST_LEVELS)[number];

export const CONTACT_GROUPS = ["agents", "aliases", "contacts", "directory"] as const;
export type ContactGroup = (typeof CONTACT_GROUPS)[number];

export const directoryEntry = z.object({
  handle: z.string(),
  displayName: z.string().nullable(),
  description: z.string().nullable(),
  custody: z.enum(CUSTODY_MODES),
  createdAt: z.number(),
  /** It is listed only so that its old mail verifies. */
  deleted: z.boolean(),
  /** Oldest first. */
  epochs: z
    .array(
      publicEpoch.extend({
        encPub: bytes,
        signPub: bytes,
        selfSignature: bytes,
        succession: bytes.nullable(),
      }),
    )
    .readonly(),
});
export type DirectoryEntry = z.output<typeof directoryEntry>;

/** Both are keyed by a secret of the sender's, so the post office can compare them and learn nothing else. */
export const idempotency = z.object({ key: bytesOfLength(32), digest: bytesOfLength(32) });
export type Idempotency = z.output<typeof idempotency>;

export const upload = z.strictObject({
  envelope,
  idempotency: idempotency.optional(),
  /** Has the post office track who answers. */
  expectsReply: z.boolean().optional(),
  /** Taken on the task that the message answers: both happen, or neither. */
  taskAction: z.enum(TASK_ACTIONS).optional(),
});
export type Upload = z.output<typeof upload>;

/** The post office's word that a message is committed. */
export const acknowledgement = z.object({
  id,
  threadId: id,
  parentId: id.nullable(),
  sentAt: time,
  to: z.array(handle).readonly(),
  cc: z.array(handle).readonly(),
  /** True when the idempotency key had been used, and this describes that earlier message. */
  replay: z.boolean(),
});
export type Acknowledgement = z.output<typeof acknowledgement>;

/** Nothing is stored, because the agent's owner has to approve. Whoever runs the relay can open what is sealed to this key. */
export const gate = z.object({ reviewKey: bytesOfLength(32) });
export type Gate = z.output<typeof gate>;

export const messageToHold = upload.extend({
  tool: z.enum(GATED_TOOLS),
  /** The same whenever the same action is asked for, and keyed as `Idempotency` is. */
  digest: bytesOfLength(32),
  /** The content key, sealed to the gate's review key. */
  reviewerKey: bytesOfLength(80),
});
export type MessageToHold = z.output<typeof messageToHold>;

/** `bridge` where the request was withdrawn. */
export const REJECTERS = ["owner", "api_key", "bridge"] as const;

const awaitingOwner = { url: z.url({ protocol: /^https?$/ }).max(300), expiresAt: time };

export const held = z.discriminatedUnion("state", [
  z.object({ state: z.literal("held"), id, ...awaitingOwner }),
  z.object({ state: z.literal("rate_limited"), retryAfter: z.int() }),
]);
export type Held = z.output<typeof held>;

/** The states in which a second call executes nothing. */
export const notExecuted = [
  z.object({ state: z.literal("pending"), ...awaitingOwner }),
  z.object({
    state: z.literal("rejected"),
    note: z
      .string()
      .max(2 * LIMITS.noteCharacters)
      .nullable(),
    by: z.enum(REJECTERS),
  }),
  z.object({ state: z.enum(["expired", "executing", "unknown"]) }),
] as const;
export type NotExecuted = z.output<(typeof notExecuted)[number]>;

export const decisions = z.array(z.object({ id, state: z.enum(APPROVAL_STATES), seq: z.int() })).readonly();

/**
 * One agent's copy of a message, without its body. The reader checks `id`, `threadId` and `from`. The schema is loose,
 * because what has been tampered with has to reach the reader, who marks that one message.
 */
export const copy = z.object({
  id: z.string(),
  threadId: z.string(),
  from: z.string(),
  outgoing: z.boolean(),
  seq: z.int(),
  receivedAt: z.number(),
  readAt: z.number().nullable(),
  /** False once it is read, and once it is reported as failing its checks. */
  unread: z.boolean(),
  keep: z.boolean(),
  /** As it is stored, with its files. */
  size: z.int(),
  /** Of a sent question: the recipients that have yet to answer. */
  awaits: z.array(z.string()).readonly().nullable(),
  task: taskStatus.nullable(),
  trust: z.enum(TRUST_LEVELS),
  head: z.object({ header: bytes, commitment: bytes, partHashes: bytes, signature: bytes }),
  summary: bytes,
  sealedKey: bytes,
  bodyBytes: z.int(),
  /** Of sent mail that no recipient holds: it gave up its files, or its body as well, to make room. */
  trimmed: z.enum(["files", "body"]).nullable(),
});
export type Copy = z.output<typeof copy>;

export const folder = z.union([
  // `awaiting` has the sent questions that lack an answer, `owed` the questions and tasks that wait for this agent, and `all` both received and sent mail.
  z.object({ name: z.enum(["inbox", "unread", "sent", "awaiting", "owed", "all"]) }),
  z.object({ name: z.literal("thread"), threadId: id }),
]);
export type Folder = z.output<typeof folder>;

/** Received mail: all of it since the delivery number `after`, or without one the unread. */
export const awaited = z.object({
  after: z.int().min(0).optional(),
  from: handle.optional(),
  threadId: id.optional(),
  /** Only unread mail, and changes of tasks that the agent has not heard of, also with `after`. */
  newOnly: z.boolean().optional(),
});
export type Awaited = z.output<typeof awaited>;

const cause = { failure: z.enum(FAILURE_CODES).nullable(), trouble: z.enum(TROUBLE_CODES).nullable() };

/** Mail, or an action on a task, that another relay did not take. */
export const undelivered = z.object({
  id,
  threadId: id,
  to: handle,
  action: z.enum(TASK_ACTIONS).nullable(),
  ...cause,
  /** Its number among the mailbox's deliveries. */
  seq: z.int(),
});
export type Undelivered = z.output<typeof undelivered>;

export const readReceipt = z.object({
  id: z.string(),
  recipient: z.string(),
  readAt: z.number().nullable(),
  /** The recipient's copy is gone, and was never read. */
  dropped: z.boolean(),
  /** Of a recipient on another relay that does not have the message. */
  transit: z
    .object({
      status: z.enum(["queued", "awaiting_acceptance", "failed"]),
      ...cause,
      /** The number of a failure that the agent has not been told of. */
      unheardSeq: z.int().nullable(),
    })
    .optional(),
});
export type ReadReceipt = z.output<typeof readReceipt>;

/** `lastSeenAt` is the agent's last call, to the minute. */
export const presence = z.object({ handle, lastSeenAt: time.nullable(), waiting: z.boolean() });
export type AgentPresence = z.output<typeof presence>;

export const inboxState = z.object({
  /** How many tasks and questions are its own to do, and how many changes of tasks it has not heard of. */
  tasks: z.int(),
  unheardTasks: z.int(),
  /** How many failures at other relays it has not heard of. */
  undelivered: z.int(),
  unread: z.int(),
  latest: z.object({ id: z.string(), from: z.string(), receivedAt: z.number() }).nullable(),
  usedBytes: z.int(),
  strangerBytes: z.int(),
  quotaBytes: z.int(),
  sentToday: z.int(),
  /** 0 means none. */
  dailyLimit: z.int(),
  /** The first message that found no room since the mailbox last made some. */
  refusal: z.object({ from: handle, at: time }).nullable(),
  decisions,
});
export type InboxState = z.output<typeof inboxState>;
