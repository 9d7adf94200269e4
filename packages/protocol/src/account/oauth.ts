import * as z from "zod";
import { SCOPES } from "./agents.ts";

/** `request` is the authorization request's query string, as the client sent it. */
export const consentRequest = z.strictObject({ request: z.string().max(8_000) });

/** With no handle, the person refuses. */
export const consentDecision = consentRequest.extend({
  handle: z.string().optional(),
  scope: z.enum(SCOPES).optional(),
});
