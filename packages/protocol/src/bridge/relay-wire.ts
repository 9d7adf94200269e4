// What a bridge says to its relay, under /v1/bridge.
import * as z from "zod";
import { label } from "../account/fields.ts";
import { assertionRequest } from "../account/sign-in.ts";
import { isBridgeHandle } from "../address.ts";
import { APPROVAL_STATES, rejectionRequest } from "../approvals.ts";
import { LIMITS } from "../limits.ts";
import { pairingCodeRequest } from "../pairing.ts";
import { notExecuted, POST_OFFICE_WIRE } from "../post-office-wire.ts";
import {
  afterHandle,
  bytes,
  bytesOfLength,
  envelope,
  handle,
  id,
  publicEpoch,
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
  /** Waits for calls, and offers each only once. */
  next: { request: z.strictObject({ seconds: z.int().min(0).max(30) }), reply: z.array(envelope) },
  /** False once the caller has been told that the bridge is offline. */
  take: { request: z.strictObject({ id }), reply: z.boolean() },
  answer: { request: z.strictObject({ id, envelope }), reply: z.null() },
  /** One of the bridge's own is addressed to the bridge, whose handle then stands for the agent's everywhere. */
  hold: {
    request: POST_OFFICE_WIRE.hold.request
      .pick({ envelope: true, digest: true, reviewerKey: true })
      .extend({ tool: z.enum([...GATED_BRIDGE_TOOLS, ...OWN_REQUESTS]) }),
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
      }),
      ...notExecuted,
    ]),
  },
  report: {
    request: z.strictObject({
      agent: handle,
      id,
      outcome: z.enum(["executed", "failed", "unknown"]),
      /** How many recipients the provider refused, of mail that went to the others. */
      refused: count.optional(),
    }),
    reply: z.null(),
  },
  /** Those of the requests that are this bridge's. Nothing is claimed, and an agent still hears of its own. */
  follow: {
    request: z.strictObject({ ids: z.array(id).max(LIMITS.pageSize) }),
    reply: z.array(
      z.object({
        id,
        state: z.enum(APPROVAL_STATES),
        /** With a rejection by the owner. One that an API key wrote is never given. */
        note: z.string().nullable(),
        /** The owner wants an expired draft put before them again. Held with the same digest, it is the page that they are led to. */
        isRenewed: z.boolean(),
      }),
    ),
  },
  /** What the owner told the bridge itself. It is refused once that is too late. The bridge alone judges an approval. */
  decide: {
    request: rejectionRequest.extend({ agent: handle, id, decision: z.enum(["approved", "rejected"]) }),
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
