// The routes under /v1/sign-in, and those under /v1/account that manage the ways to sign in.
import * as z from "zod";
import { line } from "../tools/fields.ts";
import { accountName, label, token } from "./fields.ts";

/** What the dashboard needs to know before anything else. */
export interface SignInState {
  account: {
    id: string;
    name: string;
    is_owner: boolean;
    /** One that works at `public_url`. */
    has_passkey: boolean;
    /** Whether an identity of `provider` is linked. */
    has_provider: boolean;
    recovery_codes_left: number;
    suspended: boolean;
  } | null;
  /** For the owner, when the database nears its budget. */
  storage_warning: string | null;
  /** Until the owner has signed in once. */
  first_run: boolean;
  /** Whether the admin token signs the owner in, as it does while they have no passkey that works here. */
  takes_admin_token: boolean;
  signup: "invite" | "open";
  /** The name of the OpenID Connect provider. */
  provider: string | null;
  takes_jwt: boolean;
  public_url: string;
  /** Whether apps may connect by OAuth. */
  oauth: boolean;
  /** How envelopes and key epochs name this relay. */
  relay_id: string;
  domain: string;
  former_domains: readonly string[];
  /** Under which other relays know this one. Null where it takes no part in federation. */
  public_domain: string | null;
  version: string;
}

export const tokenRequest = z.strictObject({ token });
export const firstRunRequest = z.strictObject({ admin_token: line(4_000).trim() });
export const recoveryCodeRequest = z.strictObject({ code: token });
export const joinRequest = z.strictObject({ name: accountName, invitation: token.optional() });
export const providerRequest = z.strictObject({ invitation: token.optional() });
export const linkJwtRequest = z.strictObject({ jwt: line(16_000).trim() });
export const renameRequest = z.strictObject({ name: accountName });
export const deleteAccountRequest = z.strictObject({ name: line(100) });

const base64url = z.base64url().max(20_000);

const credential = {
  id: base64url.max(1_400),
  rawId: base64url,
  type: z.literal("public-key"),
  clientExtensionResults: z.object({}),
};

export const newPasskeyRequest = z.strictObject({
  name: label(60),
  credential: z.object({
    ...credential,
    response: z.object({ clientDataJSON: base64url, attestationObject: base64url }),
  }),
});

export const assertionRequest = z.strictObject({
  credential: z.object({
    ...credential,
    response: z.object({ clientDataJSON: base64url, authenticatorData: base64url, signature: base64url }),
  }),
});

export type Assertion = z.output<typeof assertionRequest>["credential"];

/** Why a return from the provider signed nobody in. It travels in a URL, so it is a code and not text. */
export type ProviderFailure =
  "refused" | "expired" | "failed" | "unknown" | "invitation" | "taken" | "suspended" | "limited";
