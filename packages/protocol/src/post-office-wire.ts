// The PostOffice interface over HTTP, for keys that are not on the relay: each operation's JSON.

import * as z from "zod";
import { APPROVAL_STATES, GATED_TOOLS } from "./approvals.ts";
import { GATED_BRIDGE_TOOLS } from "./bridge/names.ts";
import { LIMITS } from "./limits.ts";
import { CUSTODY_MODES, FOLDERS, TRUST_LEVELS } from "./post-office.ts";
import {
  afterHandle,
  bytes,
  bytesOfLength,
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
const ids = z.array(id).max(LONGEST_LIST);
const handles = z.array(handle).max(LONGEST_LIST);

const idempotency = z.object({ key: bytesOfLength(32), digest: bytesOfLength(32) });

const acknowledgement = z.object({
  id,
  threadId: id,
  sentAt: time,
  to: z.array(handle).readonly(),
  cc: z.array(handle).readonly(),
  replay: z.boolean(),
});

const upload = z.strictObject({
  envelope,
  idempotency: idempotency.optional(),
  expectsReply: z.boolean().optional(),
});

const decisions = z.array(z.object({ id, state: z.enum(APPROVAL_STATES), seq: z.int() }));
const awaitingOwner = { url: z.url({ protocol: /^https?$/ }).max(300), expiresAt: time };

/** The states in which a second call executes nothing. */
export const notExecuted = [
  z.object({ state: z.literal("pending"), ...awaitingOwner }),
  z.object({
    state: z.literal("rejected"),
    note: z
      .string()
      .max(2 * LIMITS.noteCharacters)
      .nullable(),
    byOwner: z.boolean(),
  }),
  z.object({ state: z.enum(["expired", "executing", "unknown"]) }),
] as const;

// What is stored may have been tampered with. It has to reach the reader, who marks that one message.
const copy = z.object({
  id: z.string(),
  threadId: z.string(),
  from: z.string(),
  outgoing: z.boolean(),
  seq: z.int(),
  receivedAt: z.number(),
  readAt: z.number().nullable(),
  unread: z.boolean(),
  awaits: z.array(z.string()).readonly().nullable(),
  trust: z.enum(TRUST_LEVELS),
  head: z.object({ header: bytes, commitment: bytes, partHashes: bytes, signature: bytes }),
  summary: bytes,
  sealedKey: bytes,
  bodyBytes: z.int(),
  trimmed: z.enum(["files", "body"]).nullable(),
});

const directoryEntry = z.object({
  handle: z.string(),
  displayName: z.string().nullable(),
  description: z.string().nullable(),
  custody: z.enum(CUSTODY_MODES),
  createdAt: z.number(),
  deleted: z.boolean(),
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

export const POST_OFFICE_WIRE = {
  look_up: { request: z.strictObject({ handles }), reply: z.array(directoryEntry) },
  deliver: {
    request: upload,
    reply: z.union([acknowledgement, z.object({ reviewKey: bytesOfLength(32) })]).nullable(),
  },
  hold: {
    request: upload.extend({
      tool: z.enum(GATED_TOOLS),
      digest: bytesOfLength(32),
      reviewerKey: bytesOfLength(80),
    }),
    reply: z.discriminatedUnion("state", [
      z.object({ state: z.literal("held"), id, ...awaitingOwner }),
      z.object({ state: z.literal("rate_limited"), retryAfter: z.int() }),
    ]),
  },
  redeem: {
    request: z.strictObject({ id }),
    reply: z.discriminatedUnion("state", [
      z.object({ state: z.literal("executed"), acknowledgement }),
      z.object({ state: z.literal("bridged"), tool: z.enum(GATED_BRIDGE_TOOLS) }),
      ...notExecuted,
    ]),
  },
  recall: { request: z.strictObject({ idempotency }), reply: acknowledgement.nullable() },
  list: {
    request: z.strictObject({
      folder: z.union([
        z.object({ name: z.enum(FOLDERS) }),
        z.object({ name: z.literal("thread"), threadId: id }),
      ]),
      limit,
      before: z.union([z.object({ seq: z.int() }), z.object({ time })]).optional(),
    }),
    reply: z.array(copy),
  },
  wait: {
    request: z.strictObject({
      awaited: z.object({
        after: z.int().min(0).optional(),
        from: handle.optional(),
        threadId: id.optional(),
      }),
      limit,
      seconds: z.int().min(0).max(LIMITS.silentWaitSeconds),
    }),
    reply: z.object({ copies: z.array(copy), decisions, lastSeq: z.int() }),
  },
  fetch: { request: z.strictObject({ id }), reply: copy.nullable() },
  fetch_bodies: { request: z.strictObject({ ids }), reply: z.array(z.tuple([z.string(), bytes])) },
  fetch_attachment: {
    request: z.strictObject({ id, position: z.int().min(0).max(LIMITS.attachments) }),
    reply: bytes.nullable(),
  },
  fetch_receipts: {
    request: z.strictObject({ ids }),
    reply: z.array(
      z.object({
        id: z.string(),
        recipient: z.string(),
        readAt: z.number().nullable(),
        dropped: z.boolean(),
      }),
    ),
  },
  mark: { request: z.strictObject({ ids, as: z.enum(["read", "rejected"]) }), reply: z.null() },
  delete: { request: z.strictObject({ id }), reply: z.enum(["deleted", "already_deleted", "not_found"]) },
  inbox_state: {
    request: z.strictObject({}),
    reply: z.object({
      unread: z.int(),
      latest: z.object({ id: z.string(), from: z.string(), receivedAt: z.number() }).nullable(),
      usedBytes: z.int(),
      strangerBytes: z.int(),
      quotaBytes: z.int(),
      refusal: z.object({ from: handle, at: time }).nullable(),
      decisions: decisions.readonly(),
    }),
  },
  list_reachable: {
    request: z.strictObject({
      group: z.enum(["agents", "contacts", "directory"]),
      page: z.object({
        query: z.string().regex(/^[^\0]{0,200}$/),
        after: afterHandle,
        limit,
      }),
    }),
    reply: z.array(
      directoryEntry
        .pick({ handle: true, displayName: true, description: true })
        .extend({ isContact: z.boolean() }),
    ),
  },
  bridge_grant: {
    request: z.strictObject({}),
    reply: z.object({ bridge: handle, toolsets }).nullable(),
  },
  call_bridge: { request: z.strictObject({ envelope }), reply: envelope },
  // For an agent whose pins and aliases are kept on the relay.
  fetch_pins: {
    request: z.strictObject({ handles }),
    reply: z.array(
      z.tuple([
        z.string(),
        z.object({ epoch: z.int(), keyId: bytes, distrusted: z.array(z.int()).readonly().optional() }),
      ]),
    ),
  },
  follow_key: { request: z.strictObject({ handle, keyId }), reply: z.null() },
  expand_aliases: {
    request: z.strictObject({
      names: z
        .array(z.string().regex(/^[a-z0-9-]{1,32}$/))
        .max(LIMITS.addressListCharacters)
        .optional(),
    }),
    reply: z.array(z.tuple([z.string(), z.array(z.string()).readonly()])),
  },
} as const;

type Wire = typeof POST_OFFICE_WIRE;
export type WireOperation = keyof Wire;
export type WireRequest<Operation extends WireOperation> = z.output<Wire[Operation]["request"]>;
