// What a bridge says to its relay, under /v1/bridge.
import * as z from "zod";
import { label } from "../account/fields.ts";
import { assertionRequest } from "../account/sign-in.ts";
import { isBridgeHandle } from "../address.ts";
import { APPROVAL_OUTCOMES, APPROVAL_STATES, rejectionRequest } from "../approvals.ts";
import { LIMITS } from "../limits.ts";
import { pairingCodeRequest } from "../pairing.ts";
import { POST_OFFICE_WIRE } from "../post-office.ts";
import { notExecuted } from "../post-office-fields.ts";
import {
  afterHandle,
  bytes,
  bytesOfLength,
  envelope,
  handle,
  id,
  publicEpoch,
  relayId,
  time,
  toolsets,
} from "../wire-fields.ts";
import { GATED_BRIDGE_TOOLS, OWN_REQUESTS, RULE_NAME, RULE_NEWS } from "./names.ts";

const assertion = assertionRequest.shape.credential;
const credentialId = z.string().max(2_000);
const passkeys = <Item extends z.ZodType>(item: Item) => z.array(item).max(LIMITS.passkeysPerAccount);

/** With its COSE key. */
const publicPasskey = z.object({ credentialId, publicKey: bytes });

/** A passkey's word that these are the account's passkeys as of `at`. */
export const endorsement = z.object({ at: time, passkeys: passkeys(publicPasskey), assertion });

export const BRIDGE_PAIRING = {
  preview: {
    request: pairingCodeRequest,
    reply: z.object({
      handle: z.string().refine(isBridgeHandle),
      relayId,
      /** Of the dashboard, where the passkeys work. */
      origin: z.url({ protocol: /^https?$/ }),
      passkeys: passkeys(publicPasskey.extend({ name: label(200) })).min(1),
    }),
  },
  pair: {
    request: pairingCodeRequest.extend({ epoch: publicEpoch }),
    reply: z.object({ token: z.string().regex(/^[\w-]+$/) }),
  },
} as const;

const count = z.int().min(0).max(1_000_000);

export const BRIDGE_WIRE = {
  about: { request: z.strictObject({}), reply: z.object({ relayId }) },
  check_in: {
    request: z.strictObject({
      grants: z.array(z.object({ agent: handle, toolsets })).max(LIMITS.agentsPerBridge),
      /** Of mail accounts: all, those whose sign-in has lapsed, and those with another problem. Only a running bridge knows the last two. */
      health: z.object({ accounts: count, lapsed: count.optional(), troubled: count.optional() }),
      pinnedPasskeys: passkeys(credentialId),
    }),
    reply: z.object({
      reviewKey: bytesOfLength(32),
      /** The account's, so that a bridge drops one that was removed. */
      passkeys: passkeys(credentialId),
      endorsement: endorsement.nullable(),
      /** Agents that are not the account's, or that another bridge serves. */
      refused: z.array(handle),
      /** The relay's clock. */
      now: time,
    }),
  },
  /** It is about to stop. */
  leave: { request: z.strictObject({}), reply: z.null() },
  list_agents: {
    request: z.strictObject({ after: afterHandle }),
    reply: z.array(z.object({ handle, bridge: handle.nullable() })),
  },
  look_up: POST_OFFICE_WIRE.look_up,
  deliver: {
    request: z.strictObject({ envelope }),
    /** `stored` also where that id was delivered before. */
    reply: z.enum(["stored", "stale_key", "not_granted"]),
  },
  /** Waits for calls, and offers each only once. `hasNews` is a hint that one of its requests has changed. */
  next: {
    request: z.strictObject({ seconds: z.int().min(0).max(30) }),
    reply: z.object({ calls: z.array(envelope), hasNews: z.boolean() }),
  },
  /** False once the caller has been told that the bridge is offline. */
  take: { request: z.strictObject({ id }), reply: z.boolean() },
  answer: { request: z.strictObject({ id, envelope }), reply: z.null() },
  /** A chunk of an upload that the agent has handed over, or without `position` its manifest. */
  fetch_upload: {
    request: z.strictObject({
      agent: handle,
      file: z.object({
        id,
        size: z
          .int()
          .min(0)
          .max(2 * LIMITS.fileBytes),
        hash: bytesOfLength(32),
      }),
      position: count.optional(),
    }),
    reply: bytes.nullable(),
  },
  /** One of the bridge's own is addressed to the bridge, whose handle then stands for the agent's everywhere. */
  hold: {
    request: POST_OFFICE_WIRE.hold.request.pick({ envelope: true, digest: true, reviewerKey: true }).extend({
      tool: z.enum([...GATED_BRIDGE_TOOLS, ...OWN_REQUESTS]),
      /** The request that the owner asked to have renewed. */
      renews: id.optional(),
    }),
    reply: POST_OFFICE_WIRE.hold.reply,
  },
  /** From here on an approval cannot be taken back. Until it is reported, every claim gives the assertion. */
  claim: {
    request: z.strictObject({ agent: handle, id }),
    reply: z.discriminatedUnion("state", [
      z.object({
        state: z.literal("approved"),
        /** Null where the bridge itself passed the approval on. */
        assertion: assertion.nullable(),
        /** What the owner put in place of the action's text. */
        text: z.string().optional(),
        /** Where the assertion is for several requests, the challenges of them all. */
        batch: z.array(bytesOfLength(32)).max(LIMITS.requestsAtOnce).optional(),
      }),
      ...notExecuted,
    ]),
  },
  /** `delayed` says that certainly nothing was done, and that the bridge will claim the approval again. `not_renewed` declines a renewal. */
  report: {
    request: z.strictObject({
      agent: handle,
      id,
      outcome: z.enum([...APPROVAL_OUTCOMES, "delayed", "not_renewed"]),
      /** For the owner. It may quote a server. */
      reason: z
        .string()
        .max(2 * LIMITS.noteCharacters)
        .optional(),
      /** How many recipients the provider refused, of mail that went to the others. */
      refused: count.optional(),
    }),
    reply: z.null(),
  },
  /** Those of the requests that are this bridge's. Nothing is claimed, and an agent still hears of its own. */
  follow: {
    request: z.strictObject({
      ids: z.array(id).max(LIMITS.pageSize),
      /** Those of them for which a note would bring no new draft. */
      final: z.array(id).max(LIMITS.pageSize).optional(),
    }),
    reply: z.array(
      z.object({
        id,
        state: z.enum(APPROVAL_STATES),
        /** With a rejection by the owner. One that an API key wrote is never given. */
        note: z.string().nullable(),
        /** The owner wants mail that expired or failed put before them again. */
        isRenewed: z.boolean(),
        /** With that: the text that they had approved in place of the draft. */
        edit: z.string().optional(),
      }),
    ),
  },
  /**
   * What the owner told the bridge itself, or with `withdrawn` that the bridge no longer asks, and why. It is refused
   * once that is too late. The bridge alone judges an approval.
   */
  decide: {
    request: rejectionRequest.extend({
      agent: handle,
      id,
      decision: z.enum(["approved", "rejected", "withdrawn"]),
    }),
    reply: z.null(),
  },
  /** The same id is told once. */
  tell: {
    request: z.strictObject({ id, news: z.enum(RULE_NEWS), rule: z.string().regex(RULE_NAME) }),
    reply: z.null(),
  },
} as const;

export type BridgeRequest<Operation extends keyof typeof BRIDGE_WIRE> = z.output<
  (typeof BRIDGE_WIRE)[Operation]["request"]
>;
export type BridgeReply<Operation extends keyof typeof BRIDGE_WIRE> = z.output<
  (typeof BRIDGE_WIRE)[Operation]["reply"]
>;
