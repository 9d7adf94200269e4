// Each operation of the post office, declared once. Its type, its HTTP client and its route all come from here.

import * as z from "zod";
import { GATED_BRIDGE_TOOLS } from "./bridge/names.ts";
import { fileFields } from "./files.ts";
import { LIMITS } from "./limits.ts";
import * as fields from "./post-office-fields.ts";
import { TASK_ACTIONS, taskChange, taskListing, taskUpdate } from "./tasks.ts";
import {
  afterHandle,
  bytes,
  envelope,
  handle,
  id,
  keyId,
  publicEpoch,
  time,
  toolsets,
} from "./wire-fields.ts";

/** A page is asked for with one more than it shows, to learn whether the list goes on. */
const LONGEST_LIST = LIMITS.pageSize + 1;
const limit = z.int().min(1).max(LONGEST_LIST);
const ids = z.array(id).max(LONGEST_LIST).readonly();
const handles = z.array(handle).max(LONGEST_LIST).readonly();

const seqs = z.array(z.int().min(0)).max(LONGEST_LIST);
const before = z.union([z.object({ seq: z.int() }), z.object({ time })]).optional();

/** What reads needs no passkey check in the dashboard, and what sends counts as a whole call. */
type Effect = "reads" | "changes" | "sends";

const operation = <Shape extends z.ZodRawShape, Reply extends z.ZodType>(
  effect: Effect,
  shape: Shape,
  reply: Reply,
) => ({
  effect,
  request: z.strictObject(shape),
  reply,
});

const pairs = <Value extends z.ZodType>(value: Value) => z.array(z.tuple([z.string(), value]));

const OPERATIONS = {
  /** Unknown handles are left out. An address on another relay gives its remote handle, if the owner has added it. */
  look_up: operation("reads", { handles, afresh: z.boolean().optional() }, z.array(fields.directoryEntry)),
  /**
   * To all recipients or to none; resolves after the commit. Null means that a key in the header is no longer its
   * agent's current one: look the keys up and seal again.
   */
  deliver: operation("sends", fields.upload.shape, z.union([fields.acknowledgement, fields.gate]).nullable()),
  /** Keeps a message that met the gate until its owner decides. While it is open, the same action gives the same request. */
  hold: operation("sends", fields.messageToHold.shape, fields.held),
  /** What has become of a request. Where its delivery was refused, every call throws the same error. */
  redeem: operation(
    "sends",
    { id, onlyNote: z.boolean().optional() },
    z.discriminatedUnion("state", [
      z.object({ state: z.literal("executed"), acknowledgement: fields.acknowledgement }),
      // The request is a bridge's, which has to be asked under that tool's name.
      z.object({ state: z.literal("bridged"), tool: z.enum(GATED_BRIDGE_TOOLS) }),
      ...fields.notExecuted,
    ]),
  ),
  /** What an earlier delivery under this key gave. Throws IDEMPOTENCY_CONFLICT if its digest differs. */
  recall: operation("reads", { idempotency: fields.idempotency }, fields.acknowledgement.nullable()),
  /** Newest first. */
  list: operation(
    "reads",
    {
      folder: fields.folder,
      limit,
      before,
    },
    z.array(fields.copy),
  ),
  /**
   * Oldest first, as soon as there is any, a decision, a change of a task, a failure or a first refusal; empty when the time is up or
   * the signal aborts. Short of `limit`, no other match has a number up to `lastSeq`, or ever will.
   */
  wait: operation(
    "changes",
    { awaited: fields.awaited, limit, seconds: z.int().min(0).max(LIMITS.silentWaitSeconds) },
    z.object({
      copies: z.array(fields.copy),
      decisions: fields.decisions,
      tasks: z.array(taskChange),
      undelivered: z.array(fields.undelivered),
      lastSeq: z.int(),
    }),
  ),
  /** Of a message to oneself, the received copy. */
  fetch: operation("reads", { id }, fields.copy.nullable()),
  fetch_bodies: operation("reads", { ids }, pairs(bytes)),
  /** The first is at position 0. */
  fetch_attachment: operation(
    "reads",
    { id, position: z.int().min(0).max(LIMITS.attachments) },
    bytes.nullable(),
  ),
  /** A large file is stored by these three, in order. It counts against its uploader from its first chunk. */
  begin_upload: operation("changes", fileFields.begin, z.null()),
  store_chunks: operation("changes", fileFields.store, z.null()),
  finish_upload: operation("changes", fileFields.finish, z.null()),
  /** Removes an upload that no message has taken. Says whether there was one. */
  drop_upload: operation("changes", { id }, z.boolean()),
  /** This agent's own. Unknown ids are left out. */
  fetch_uploads: operation("reads", fileFields.uploadIds, fileFields.uploads),
  /** Of a large file in a message that this agent holds. The chunks end before the first that is missing. */
  fetch_manifest: operation("reads", fileFields.inMessage, bytes.nullable()),
  fetch_chunks: operation("reads", fileFields.stretch, z.array(bytes).readonly()),
  /** For messages that this agent sent. */
  fetch_receipts: operation("reads", { ids }, z.array(fields.readReceipt)),
  /** Both end a copy's being unread; only `read` gives the sender a receipt. An owner's reading marks nothing. */
  mark: operation("reads", { ids, as: z.enum(["read", "rejected"]) }, z.null()),
  /** Both changes, or neither. */
  update: operation(
    "changes",
    { id, unread: z.boolean().optional(), keep: z.boolean().optional() },
    z.enum(["updated", "not_found", "not_received", "too_many_kept"]),
  ),
  /** Nothing is deleted if any is `unknown`. */
  delete: operation("changes", { ids }, z.object({ deleted: z.int(), unknown: ids })),
  /** With `checkOnly` it changes nothing, and refuses what the action would refuse. */
  update_task: operation(
    "changes",
    { id, action: z.enum(TASK_ACTIONS), checkOnly: z.boolean().optional() },
    taskUpdate,
  ),
  /** Tasks and questions, newest first. */
  list_tasks: operation(
    "reads",
    { finished: z.boolean(), limit, before },
    z.array(fields.copy.extend({ listing: taskListing })),
  ),
  /** The changes of tasks with these numbers no longer end a wait that has no cursor. An owner's looking marks nothing. */
  hear_tasks: operation("reads", { seqs }, z.null()),
  /** The same for decisions. One that the agent may have to act on stays for some minutes. */
  hear_decisions: operation("reads", { seqs }, z.null()),
  /** And for failures at other relays. */
  hear_undelivered: operation("reads", { seqs }, z.null()),
  inbox_state: operation("reads", {}, fields.inboxState),
  /** By handle, from the one behind `after`. A contact was added by the owner, or written to. */
  list_reachable: operation(
    "reads",
    {
      group: z.enum(fields.CONTACT_GROUPS).exclude(["aliases"]),
      page: z.object({ query: z.string().regex(/^[^\0]{0,200}$/), after: afterHandle, limit }),
    },
    z.array(
      fields.directoryEntry
        .pick({ handle: true, displayName: true, description: true })
        .extend({ isContact: z.boolean() }),
    ),
  ),
  /** The account's other agents, and whether it has an alias named `everyone`. */
  list_team: operation("reads", {}, z.object({ members: handles, hasAlias: z.boolean() })),
  /** Agents of other accounts are left out. */
  fetch_presence: operation("reads", { handles }, z.array(fields.presence)),
  bridge_grant: operation("reads", {}, z.object({ bridge: handle, toolsets }).nullable()),
  /** Passes a sealed call to the agent's bridge, and gives its sealed result. It is stored only meanwhile. */
  call_bridge: operation("sends", { envelope }, envelope),
};

/** With those for an agent whose keys are in a browser, and whose pins and aliases are on the relay. */
export const POST_OFFICE_WIRE = {
  ...OPERATIONS,
  fetch_pins: operation(
    "reads",
    { handles },
    pairs(z.object({ epoch: z.int(), keyId: bytes, distrusted: z.array(z.int()).readonly().optional() })),
  ),
  /** It pins only what the agent's own reading would. */
  follow_key: operation("reads", { handle, keyId }, z.null()),
  /** A local agent's next key pair, signed by its present one. */
  rotate_keys: operation("changes", { epoch: publicEpoch }, z.null()),
  expand_aliases: operation(
    "reads",
    {
      names: z
        .array(z.string().regex(/^[a-z0-9-]{1,32}$/))
        .max(LIMITS.addressListCharacters)
        .optional(),
    },
    pairs(z.array(z.string()).readonly()),
  ),
};

export const operationsThat = (effect: Effect) =>
  Object.entries(POST_OFFICE_WIRE).flatMap(([name, declared]) => (declared.effect === effect ? [name] : []));

type Operations = typeof OPERATIONS;
export type OperationName = keyof Operations;
type RequestOf<Name extends OperationName> = z.output<Operations[Name]["request"]>;
export type ReplyOf<Name extends OperationName> = z.output<Operations[Name]["reply"]>;

type CamelCase<Name> = Name extends `${infer First}_${infer Rest}` ? `${First}${Capitalize<Rest>}` : Name;

/**
 * One agent's view of the post office, which handles only sealed envelopes. No method reveals or changes
 * another agent's mail. A refusal is a MailError, and stores nothing.
 */
export type PostOffice = {
  [Name in OperationName as CamelCase<Name>]: keyof Operations[Name]["request"]["shape"] extends never
    ? () => Promise<ReplyOf<Name>>
    : (request: RequestOf<Name>, signal?: AbortSignal) => Promise<ReplyOf<Name>>;
};

/** Each operation's name on the wire, and its method's. */
export const POST_OFFICE_METHODS = Object.keys(OPERATIONS).map(
  (name) =>
    [name, name.replace(/_(.)/, (_, first: string) => first.toUpperCase())] as [
      OperationName,
      keyof PostOffice,
    ],
);
