// What relays say to each other. docs/internals/federation.md is the specification.
import { isRelayDomain, KEY_BYTES } from "@agentmail/crypto";
import * as z from "zod";
import { label } from "../account/fields.ts";
import { isFederatingHandle } from "../address.ts";
import { fileFields } from "../files.ts";
import { LIMITS } from "../limits.ts";
import { CUSTODY_MODES } from "../post-office-fields.ts";
import { TASK_STATES } from "../tasks.ts";
import { bytes, bytesOfLength, envelope, id, keyId, publicEpoch, signature, time } from "../wire-fields.ts";
import { REFUSAL_CODES, TROUBLE_CODES } from "./reasons.ts";

export const FEDERATION_VERSION = 1;
export const DISCOVERY_PATH = "/.well-known/agentmail";
export const federationPath = (operation: string) => `/v1/federation/${operation}`;

export const discoveryDocument = z.object({
  version: z.literal(FEDERATION_VERSION),
  domain: z.string().refine(isRelayDomain),
  url: z.string().max(300),
  keys: z
    .array(z.object({ key: bytesOfLength(KEY_BYTES), succession: signature.nullable() }))
    .min(1)
    .max(LIMITS.relayKeys),
});

const handle = z.string().refine(isFederatingHandle, "is not a handle");
const count = z.int().min(0);

/** What cannot be shown is left out, and refuses no mail. That holds only in parsing, so parse it before encoding it. */
export const profileTexts = z.object({
  displayName: label(100).nullable().catch(null),
  description: label(500).nullable().catch(null),
});

const profile = z.object({
  handle,
  custody: z.enum(CUSTODY_MODES),
  createdAt: time,
  ...profileTexts.shape,
  epochs: z.array(publicEpoch).min(1).max(LIMITS.keyEpochs).readonly(),
});
export type RemoteProfile = z.output<typeof profile>;

/** A handle, a slash and its relay's id. */
const party = z.string().regex(/^[a-z0-9-]{3,32}\/[0-9a-f]{32}$/);

const taskState = z.object({
  state: z.enum(TASK_STATES),
  holder: party.nullable(),
  by: party.nullable(),
  version: count,
});
export type RemoteTaskState = z.output<typeof taskState>;

const action = z.enum(["claim", "release", "done", "fail"]);
const between = { from: handle, to: handle };

const item = z.discriminatedUnion("type", [
  z.object({ type: z.literal("ask"), ...between, keyId }),
  z.object({
    type: z.literal("mail"),
    ...between,
    envelope: envelope.omit({ recipientKeys: true, senderKey: true }),
    recipientKey: bytes,
    expectsReply: z.boolean(),
    action: action.nullable(),
  }),
  z.object({ type: z.literal("confirm"), ...between, id }),
  z.object({ type: z.literal("read"), ...between, id, at: time }),
  z.object({ type: z.literal("deleted"), ...between, id }),
  z.object({ type: z.literal("action"), ...between, id, taskId: id, action }),
  z.object({ type: z.literal("task"), ...between, id, task: taskState }),
  z.object({ type: z.literal("withdraw"), ...between, id }),
  z.object({ type: z.literal("keys"), ...between }),
]);
export type Item = z.output<typeof item>;
export type ItemOf<Type extends Item["type"]> = Extract<Item, { type: Type }>;

const result = z.discriminatedUnion("status", [
  z.object({ status: z.literal("ok"), task: taskState.optional() }),
  z.object({ status: z.literal("refused"), reason: z.enum(REFUSAL_CODES), task: taskState.optional() }),
  z.object({ status: z.literal("awaiting") }),
  z.object({ status: z.literal("later"), retryAfter: count }),
  z.object({
    status: z.literal("files"),
    files: z
      .array(z.object({ id, chunks: count }))
      .min(1)
      .max(LIMITS.attachments),
  }),
]);
export type ItemResult = z.output<typeof result>;

const profiles = z.array(profile).max(LIMITS.itemsAtOnce);

export const FEDERATION_WIRE = {
  ping: {
    request: z.object({ callBack: z.boolean() }),
    reply: z.object({ time, callBack: z.enum(["ok", ...TROUBLE_CODES]).nullable() }),
  },
  look_up: {
    request: z.object({ from: handle, handle }),
    reply: z.object({ profile: profile.nullable() }),
  },
  deliver: {
    request: z.object({
      mark: count,
      greeting: z.object({ mark: count }).nullable(),
      profiles,
      items: z.array(item).max(LIMITS.itemsAtOnce),
    }),
    reply: z.object({ mark: count, results: z.array(result).max(LIMITS.itemsAtOnce), profiles }),
  },
  store_chunks: { request: z.object(fileFields.store), reply: z.object({ stored: z.boolean() }) },
};
export type FederationOperation = keyof typeof FEDERATION_WIRE;
export type FederationRequest<Name extends FederationOperation> = z.output<
  (typeof FEDERATION_WIRE)[Name]["request"]
>;
export type FederationReply<Name extends FederationOperation> = z.output<
  (typeof FEDERATION_WIRE)[Name]["reply"]
>;

/** Why a whole request is refused, with the status that it is given under. */
export const REQUEST_REFUSALS = {
  malformed: 400,
  bad_signature: 401,
  clock: 401,
  unknown_sender: 401,
  blocked: 403,
  replaced: 421,
  rate_limited: 429,
} as const;
export type RequestRefusal = keyof typeof REQUEST_REFUSALS;

export const requestRefusal = z.object({
  refusal: z.enum(Object.keys(REQUEST_REFUSALS) as RequestRefusal[]),
  /** For `unknown_sender`: what went wrong in fetching the sender's document. */
  cause: z.enum(TROUBLE_CODES).optional(),
});
