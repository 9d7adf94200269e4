// The routes under /v1/account/push.
import * as z from "zod";
import { line } from "../tools/fields.ts";

/** As a browser's subscription gives them, in base64url. */
const pushKeys = z.object({
  p256dh: z.string().regex(/^[\w-]{87}=?$/),
  auth: z.string().regex(/^[\w-]{22}(==)?$/),
});
export type PushKeys = z.output<typeof pushKeys>;

export const pushRequest = z.strictObject({ endpoint: line(2_000), keys: pushKeys.optional() });
