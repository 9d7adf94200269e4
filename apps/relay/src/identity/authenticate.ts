import { sameBytes, toHex, toUtf8 } from "@agentmail/crypto";
import { type ActingAgent, findKeyHolder, type KeyHolder, recordKeyUse } from "@agentmail/db";
import { forbidden, isUnexpired, type Log, MailError, MINUTE, type Scope } from "@agentmail/protocol";
import { allowLargeBody } from "../platform/http/body.ts";
import { logOf } from "../platform/http/observe.ts";
import { checkedLookUp } from "../platform/monitoring/newer-schema.ts";
import type { Relay } from "../platform/relay.ts";
import { isAccountToken, isApiKey } from "./api-key.ts";
import { isAccessToken } from "./oauth/tokens.ts";
import { LIFE_MS } from "./sign-in/lifetimes.ts";
import { hashSecret } from "./sign-in/secrets.ts";

/** The agent behind a request. */
export interface Caller extends ActingAgent {
  /** For the audit log. */
  actor: string;
  /** With the request's id. */
  log: Log;
  /** The account itself is acting, in the dashboard, and so has nobody to ask for approval. */
  isOwnerActing?: boolean;
  /** Of its API key. */
  scope?: Scope;
  /** When its row was read. */
  confirmedAt?: number;
  /** For a long call: brings this up to date. False says to end the call with nothing; a refusal is thrown. */
  reconfirm?(): Promise<boolean>;
  /** For the end of a long call. It never rejects. */
  noteSeen?(): Promise<void>;
}

export interface KeyCaller extends Omit<Caller, "scope">, KeyHolder {
  keyHash: Uint8Array;
  /** Reads the caller's row, unless this request has been checked already. A refusal is thrown, each time. */
  confirm(): Promise<void>;
  /** In place of `confirm`: a delivery has checked the caller, or the database is away and the answer says only that. */
  settle(verdict: "confirmed" | "unavailable"): Promise<void>;
}

/** Once a minute at most, so that reading mail is not a write. */
async function noteUse(relay: Relay, caller: KeyCaller): Promise<void> {
  const { apiKeyId, lastUsedAt, log } = caller;
  const now = relay.clock();
  if (lastUsedAt !== null && isUnexpired(lastUsedAt + MINUTE, now, MINUTE)) return;
  caller.lastUsedAt = now;
  await recordKeyUse(relay.db, apiKeyId, now).catch((error) => log.fault("key_use.failed", error));
}

/** A tool's error and not HTTP's, so that the client stays connected and the model reads why. */
export function pauseOrSuspension({ suspended, paused }: KeyHolder): MailError | null {
  if (!suspended && !paused) return null;
  const cause = suspended
    ? "The relay's owner has suspended your account"
    : "Your owner has paused you in the dashboard";
  return forbidden(`${cause}. Your mail is kept. Stop, and tell your user.`);
}

export const hasEnded = ({ clock }: Relay, { endsAt }: { endsAt: number | null }) =>
  endsAt !== null && endsAt <= clock();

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
  if (offered.some(isAccountToken))
    return refuse(
      "An account token manages agents, under /v1/account. To act as an agent, send that agent's API key.",
    );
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

interface Options {
  takesTokens?: boolean;
  /** The caller may be taken from the hints. Then nothing may be done or shown before `confirm`, or a delivery, has checked it. */
  mayGuess?: boolean;
}

/** Every call is checked against the database, so that a revocation holds on every relay at once. */
export async function authenticate(
  relay: Relay,
  request: Request,
  { takesTokens = false, mayGuess = false }: Options = {},
): Promise<KeyCaller> {
  const offered = credentialsIn(request);
  const credential = offered.find(isApiKey) ?? (takesTokens && offered.find(isAccessToken));
  if (!credential) throw unauthorized(offered, takesTokens);
  const keyHash = hashSecret(relay, credential);
  const { callers } = relay.hints;
  const hintName = toHex(keyHash);
  function unlessExpired(holder?: KeyHolder) {
    if (holder && hasEnded(relay, holder))
      throw new MailError("UNAUTHORIZED", "The API key has expired. Its owner can make a new one.");
    return holder?.expiresAt == null || isUnexpired(holder.expiresAt, relay.clock(), LIFE_MS.accessToken)
      ? holder
      : undefined;
  }
  const findHolder = async () => unlessExpired(await checkedLookUp(relay, findKeyHolder(relay.db, keyHash)));

  // The key's id is copied, because it is a slice of the driver's buffer.
  const remember = (known: KeyHolder) =>
    callers.set(hintName, { ...known, keyId: Uint8Array.from(known.keyId) });

  let holder = mayGuess ? unlessExpired(callers.get(hintName)) : undefined;
  async function lookUp(): Promise<KeyHolder> {
    holder = await findHolder();
    if (holder && callers.has(hintName)) remember(holder);
    if (holder) return holder;
    callers.delete(hintName);
    throw unauthorized(offered, takesTokens);
  }
  const isGuess = holder !== undefined;
  const first = holder ?? (await lookUp());
  let confirming: Promise<void> | undefined;

  // Members that follow a spread are slow to add.
  const caller: KeyCaller = {
    keyHash,
    actor: `${first.expiresAt === null ? "key" : "app"}:${first.apiKeyId}`,
    log: logOf(relay, request),
    confirmedAt: isGuess ? undefined : relay.clock(),
    confirm() {
      confirming ??= lookUp().then((current) =>
        noteUse(relay, Object.assign(caller, current, { confirmedAt: relay.clock() })),
      );
      return confirming;
    },
    async settle(verdict) {
      confirming ??= verdict === "confirmed" ? noteUse(relay, caller) : Promise.resolve();
      await confirming;
      if (verdict === "confirmed" && holder) remember({ ...holder, lastUsedAt: caller.lastUsedAt });
      else callers.delete(hintName);
    },
    noteSeen: () => noteUse(relay, caller),
    async reconfirm() {
      const current = await findHolder();
      // Only the next request's HTTP status can make a client refresh its token.
      if (!current && caller.expiresAt !== null) return false;
      if (!current) throw unauthorized(offered, takesTokens);
      const refusal = pauseOrSuspension(Object.assign(caller, current, { confirmedAt: relay.clock() }));
      if (refusal) throw refusal;
      return true;
    },
    ...first,
  };
  allowLargeBody(request, caller.accountId);
  if (!isGuess) confirming = noteUse(relay, caller);
  await confirming;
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
