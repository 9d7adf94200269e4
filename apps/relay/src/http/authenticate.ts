import { sameBytes, toUtf8 } from "@agentmail/crypto";
import { type ActingAgent, findKeyHolder, type KeyHolder, recordKeyUse } from "@agentmail/db";
import type { Log } from "@agentmail/protocol";
import { isUnexpired, MailError, MINUTE } from "@agentmail/protocol";
import { isApiKey } from "../agents/api-key.ts";
import { isAccessToken } from "../oauth/tokens.ts";
import { checkedLookUp } from "../operation/newer-schema.ts";
import type { Relay } from "../relay.ts";
import { LIFE_MS } from "../sign-in/lifetimes.ts";
import { hashSecret } from "../sign-in/secrets.ts";
import { allowLargeBody } from "./body.ts";
import { logOf } from "./observe.ts";

/** The agent behind a request. */
export interface Caller extends ActingAgent {
  /** For the audit log. */
  actor: string;
  /** With the request's id. */
  log: Log;
  /** The account itself is acting, in the dashboard, and so has nobody to ask for approval. */
  isOwnersHand?: boolean;
  /** When its row was read. */
  confirmedAt?: number;
  /** For a long call: brings this up to date. False says to end the call with nothing; a refusal is thrown. */
  reconfirm?(): Promise<boolean>;
}

export type KeyCaller = Caller & KeyHolder;

/** Once a minute at most, so that reading mail is not a write. */
async function noteUse(relay: Relay, { apiKeyId, lastUsedAt, log }: KeyCaller): Promise<void> {
  const now = relay.clock();
  if (lastUsedAt !== null && isUnexpired(lastUsedAt + MINUTE, now, MINUTE)) return;
  await recordKeyUse(relay.db, apiKeyId, now).catch((error) => log.fault("key_use.failed", error));
}

/** A tool's error and not HTTP's, so that the client stays connected and the model reads why. */
export function standstill({ suspended, paused }: KeyCaller): MailError | null {
  if (!suspended && !paused) return null;
  const cause = suspended
    ? "The relay's owner has suspended your account"
    : "Your owner has paused you in the dashboard";
  return new MailError("FORBIDDEN", `${cause}. Your mail is kept. Stop, and tell your user.`);
}

const STALE_MS = 2_000;

/** A request whose body came slowly must not send under a key or a policy that has changed since it began. */
export async function requireStillAllowed({ clock }: Relay, caller: Caller): Promise<void> {
  if (Math.abs(clock() - (caller.confirmedAt ?? 0)) < STALE_MS || (await caller.reconfirm?.()) !== false)
    return;
  throw new MailError("UNAUTHORIZED", "The access token ran out during the call. Call again.");
}

export const authorization = (request: Request) =>
  request.headers.get("authorization")?.replace(/^bearer\s+/i, "");

// A gateway in front of the relay may use Authorization for itself.
const credentialsIn = (request: Request) =>
  [authorization(request), request.headers.get("x-api-key")].filter((key) => key != null);

/** Whether the client was given an API key, however badly copied, and so should not be sent off to OAuth. */
export const offersApiKey = (request: Request) =>
  credentialsIn(request).some((text) => text.includes("am_live_"));

function unauthorized(offered: string[], takesTokens: boolean): MailError {
  const refuse = (message: string) => new MailError("UNAUTHORIZED", message);
  if (offered.length === 0)
    return refuse("The request has no API key. Send the header Authorization: Bearer KEY.");
  if (offered.some(isApiKey))
    return refuse("The API key is wrong, revoked or another relay's. Check it and the relay's address.");
  if (!offered.some(isAccessToken)) {
    return refuse(
      "The API key is malformed. A key is am_live_ and 43 letters and digits: check that all of it was copied.",
    );
  }
  return refuse(
    takesTokens
      ? "The access token has expired or is revoked. Refresh it, or connect the app again."
      : "An OAuth token works only on /mcp, and only while the relay has OAuth on. Send an API key.",
  );
}

/** Asks the database every time, so that a revocation holds on every relay at once. */
export async function authenticate(
  relay: Relay,
  request: Request,
  { takesTokens = false } = {},
): Promise<KeyCaller> {
  const offered = credentialsIn(request);
  const credential = offered.find(isApiKey) ?? (takesTokens && offered.find(isAccessToken));
  if (!credential) throw unauthorized(offered, takesTokens);
  const hash = hashSecret(relay, credential);
  async function findHolder(): Promise<KeyHolder | undefined> {
    const holder = await checkedLookUp(relay, findKeyHolder(relay.db, hash));
    if (!holder || holder.expiresAt === null) return holder;
    return isUnexpired(holder.expiresAt, relay.clock(), LIFE_MS.accessToken) ? holder : undefined;
  }

  const holder = await findHolder();
  if (!holder) throw unauthorized(offered, takesTokens);
  const caller: KeyCaller = {
    ...holder,
    actor: `${holder.expiresAt === null ? "key" : "app"}:${holder.apiKeyId}`,
    log: logOf(relay, request),
    confirmedAt: relay.clock(),
    async reconfirm() {
      const current = await findHolder();
      // Only the next request's HTTP status can make a client refresh its token.
      if (!current && caller.expiresAt !== null) return false;
      if (!current) throw unauthorized(offered, takesTokens);
      const refusal = standstill(Object.assign(caller, current, { confirmedAt: relay.clock() }));
      if (refusal) throw refusal;
      return true;
    },
  };
  allowLargeBody(request, caller.accountId);
  await noteUse(relay, caller);
  return caller;
}

export function isAdminToken({ adminTokens, primitives }: Relay, text: string): boolean {
  // Hashes are compared, so that the time taken reveals not even the token's length.
  const offered = primitives.sha256(toUtf8(text));
  return adminTokens.some((token) => sameBytes(primitives.sha256(toUtf8(token)), offered));
}

export function requireAdmin(relay: Relay, request: Request): void {
  if (isAdminToken(relay, authorization(request) ?? "")) return;
  throw new MailError(
    "UNAUTHORIZED",
    "The admin token is missing or wrong. Send the relay's ADMIN_TOKEN as Authorization: Bearer TOKEN.",
  );
}
