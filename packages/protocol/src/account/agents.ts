import * as z from "zod";
import { SEND_POLICIES } from "../approvals.ts";
import { newKeys } from "./custody.ts";
import { instant, label } from "./fields.ts";

export const profileRequest = z.strictObject({
  display_name: label(100).optional(),
  description: label(500).optional(),
});

const audience = z.enum(["anyone", "contacts"]);

export const createAgentRequest = profileRequest.extend({
  handle: z.string(),
  /** Made in the browser, for passphrase custody. */
  keys: newKeys.optional(),
  send_policy: z.enum(SEND_POLICIES).optional(),
  accepts: audience.optional(),
  isolated: z.boolean().optional(),
});

export const agentSwitchesRequest = z.strictObject({
  paused: z.boolean().optional(),
  listed: z.boolean().optional(),
  accepts: audience.optional(),
  accepts_remote: audience.optional(),
  isolated: z.boolean().optional(),
  send_policy: z.enum(SEND_POLICIES).optional(),
});

export const SCOPES = ["full", "read", "send"] as const;
export type Scope = (typeof SCOPES)[number];

export const newTokenRequest = z.strictObject({ name: label(60), expires_at: instant.optional() });

export const newApiKeyRequest = newTokenRequest.extend({ scope: z.enum(SCOPES).default("full") });

export const handleQuery = z.strictObject({ handle: z.string().optional() });
