import * as z from "zod";

/** `request` is the authorization request's query string, as the client sent it. */
export const consentRequest = z.strictObject({ request: z.string().max(8_000) });

/** With no handle, the person refuses. */
export const consentDecision = consentRequest.extend({ handle: z.string().optional() });

export interface ConsentReview {
  /** The client's own word. */
  client_name: string;
  /** The host that publishes its metadata document; null if it registered itself. */
  published_by: string | null;
  /** Who gets the access: a host, or an app's scheme. */
  returns_to: string;
  /** Whether that is a program on the person's own machine. */
  is_local: boolean;
  /** Set when the request cannot be granted: the reason, and the address that tells the client. */
  problem: { message: string; redirect: string } | null;
}

export interface ConnectedApp {
  id: string;
  name: string;
  returns_to: string;
  created_at: string;
  last_used_at: string | null;
}
