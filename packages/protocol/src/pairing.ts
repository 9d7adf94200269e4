// How a user's machine comes to hold an agent's keys.
import * as z from "zod";
import { profileRequest, SCOPES } from "./account/agents.ts";
import { token } from "./account/fields.ts";
import { isDomain, isHandle } from "./address.ts";
import { SEND_POLICIES } from "./approvals.ts";
import { bytesOfLength, keyId, publicEpoch, relayId } from "./wire-fields.ts";

const sendPolicy = z.enum(SEND_POLICIES);
/** It ends every address that is shown, so free text here could name another sender. */
const domain = z.string().refine(isDomain);

export const newPairingRequest = profileRequest.extend({
  handle: z.string(),
  send_policy: sendPolicy.default("free"),
  accepts: z.enum(["anyone", "contacts"]).optional(),
  isolated: z.boolean().optional(),
});

export const pairingCodeRequest = z.strictObject({ code: token });

export const pairingOffer = z.object({
  handle: z.string().refine(isHandle),
  relay_id: relayId,
  send_policy: sendPolicy,
  /** The keys that are lost, where the agent starts over. */
  replaces: z.object({ epoch: z.int().positive(), key_id: keyId }).nullable(),
});

export const pairRequest = pairingCodeRequest.extend({ epoch: publicEpoch });

export const pairResponse = z.object({
  address: z.string().refine((address) => isDomain(address.replace(/^[a-z0-9-]+@/, ""))),
  api_key: z.string().regex(/^\w+$/),
});

/** What a machine asks its relay before it does anything else. */
export const aboutResponse = z.object({
  handle: z.string(),
  relay_id: relayId,
  domains: z.object({ current: domain, former: z.array(domain).readonly(), public: domain.optional() }),
  review_key: bytesOfLength(32),
  scope: z.enum(SCOPES).optional(),
});
