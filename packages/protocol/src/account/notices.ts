// The routes under /v1/account/notices: what an owner is told of their reply rules.
import * as z from "zod";
import { LIMITS } from "../limits.ts";

/** By id, so that one that has only just come stays unseen. */
export const seenNoticesRequest = z.strictObject({ ids: z.array(z.guid()).max(LIMITS.noticesPerAccount) });
