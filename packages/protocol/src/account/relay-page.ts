// The routes for the relay's owner.
import * as z from "zod";
import { LARGEST_LIMIT, LIMITS } from "../limits.ts";
import { label } from "./fields.ts";

const count = z.int().min(0).max(LARGEST_LIMIT.count);

export const invitationRequest = z.strictObject({ note: label(100).optional() });
export const suspensionRequest = z.strictObject({ suspended: z.boolean() });

// In both, an absent limit is lifted or goes back to the relay's setting.
export const accountLimitsRequest = z.strictObject({ agent_limit: count.optional() });
export const agentLimitsRequest = z.strictObject({
  daily_limit: count.optional(),
  quota_bytes: z.int().min(LIMITS.smallestQuotaBytes).max(LARGEST_LIMIT.bytes).optional(),
});
