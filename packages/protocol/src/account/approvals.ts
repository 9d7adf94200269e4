// The routes under /v1/account with which an owner decides, and hears that there is something to decide.

import * as z from "zod";
import { LIMITS } from "../limits.ts";
import { body } from "../tools/fields.ts";
import { bytesOfLength, id } from "../wire-fields.ts";
import type { ApprovalSummary } from "./approval-replies.ts";
import { assertionRequest } from "./sign-in.ts";

/** `text` takes the place of an editable action's own. */
export const editedApprovalRequest = assertionRequest.extend({ text: body });

/** The assertion is over the challenges, in this order. */
export const batchApprovalRequest = assertionRequest.extend({
  requests: z
    .array(z.strictObject({ id, challenge: bytesOfLength(32), text: body.optional() }))
    .min(1)
    .max(LIMITS.requestsAtOnce),
});

export interface ApprovalList<Summary = ApprovalSummary> {
  /** Oldest first. */
  pending: Summary[];
  /** Newest first. */
  recent: Summary[];
}
