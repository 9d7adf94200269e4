// Codes and refresh tokens each work once. A second use shows that two parties hold one, and ends the grant.

import { sameBytes, toBase64Url, toUtf8 } from "@agentmail/crypto";
import {
  type Database,
  type Grant,
  lockGrant,
  replaceTokens,
  revokeGrant,
  transactEvenWhenFull,
} from "@agentmail/db";
import { isUnexpired } from "@agentmail/protocol";
import { author, type Relay } from "../../platform/relay.ts";
import { sharedKey } from "../custody/relay-secret.ts";
import { LIFE_MS } from "../sign-in/lifetimes.ts";
import { hashSecret, newToken } from "../sign-in/secrets.ts";
import { OAuthError } from "./errors.ts";
import { parameter, required } from "./parameters.ts";
import { checkResource, resourceOf, SCOPE } from "./resource.ts";

/** The official SDKs refresh once for each call that met a 401, so parallel calls send one token twice. */
const GRACE_MS = 10_000;
const ACCESS_TOKEN = /^am_at_[\w-]{43}$/;
const REFRESH_TOKEN = /^am_rt_([\w-]{43})\.[\w-]{43}$/;

export const isAccessToken = (text: string) => ACCESS_TOKEN.test(text);

const invalid = (why: string) => new OAuthError("invalid_grant", `${why} Connect the app again.`);
const asClient = (relay: Relay, grant: Grant) => author(relay, `app:${grant.id}`);

/** Tokens are derived, so that a repeated request can be given the same ones although only hashes are stored. */
function derive(relay: Relay, ...from: (string | number)[]): string {
  return toBase64Url(relay.primitives.hmacSha256(sharedKey(relay, "oauth"), toUtf8(from.join(" "))));
}

const isWithinGrace = (relay: Relay, expiresAt: number, lifeMs: number) =>
  isUnexpired(expiresAt - lifeMs + GRACE_MS, relay.clock(), GRACE_MS);

interface Redemption {
  what: "code" | "refresh token";
  find(tx: Database): Promise<Grant | undefined>;
  /** "repeated" is the last one again, from a client that refreshed twice at once. */
  useOf(grant: Grant): "first" | "repeated" | "reused";
  family: string;
  nextRefreshToken: string;
}

async function issue(relay: Relay, tx: Database, grant: Grant, redemption: Redemption, repeated: boolean) {
  const { family, nextRefreshToken: refresh_token } = redemption;
  const now = relay.clock();
  // One that is only just out stays, because the client's other calls are on their way with it.
  const keepsAccess =
    grant.familyHash !== null && isWithinGrace(relay, grant.accessExpiresAt, LIFE_MS.accessToken);
  const expiresAt = keepsAccess ? grant.accessExpiresAt : now + LIFE_MS.accessToken;
  const access_token = `am_at_${derive(relay, "access", family, expiresAt)}`;
  await replaceTokens(tx, asClient(relay, grant), grant, {
    access: { hash: hashSecret(relay, access_token), expiresAt },
    refresh: {
      familyHash: hashSecret(relay, family),
      refreshHash: hashSecret(relay, refresh_token),
      // Or repeating it would stretch the grace for ever.
      expiresAt: repeated ? grant.expiresAt : now + LIFE_MS.refreshToken,
    },
  });
  const expires_in = Math.floor((expiresAt - now) / 1000);
  return { access_token, token_type: "Bearer", expires_in, refresh_token, scope: SCOPE };
}

async function redeem(relay: Relay, clientId: string, redemption: Redemption) {
  const { what, find, useOf } = redemption;
  // A refusal is returned and not thrown, so that a revocation is committed.
  const result = await transactEvenWhenFull(relay.db, async (tx) => {
    const grant = await find(tx);
    if (grant?.clientId !== clientId)
      return invalid(`The ${what} is unknown, revoked or not this request's.`);
    const use = useOf(grant);
    if (use === "reused") {
      await revokeGrant(tx, author(relay, "relay"), grant, "oauth.reuse");
      return invalid(`The ${what} was used before, so the access is revoked.`);
    }
    // A refresh token from when the clock was ahead still works, which keeps its app connected and sets its time right.
    const lifeMs = what === "code" ? LIFE_MS.oauthCode : Number.POSITIVE_INFINITY;
    if (!isUnexpired(grant.expiresAt, relay.clock(), lifeMs)) return invalid(`The ${what} has expired.`);
    if (grant.resource !== resourceOf(relay)) return invalid("The relay's address has changed.");
    return issue(relay, tx, grant, redemption, use === "repeated");
  });
  if (result instanceof OAuthError) throw result;
  return result;
}

function byCode(relay: Relay, parameters: URLSearchParams): Redemption {
  const code = required(parameters, "code");
  const verifier = required(parameters, "code_verifier");
  const redirectUri = parameter(parameters, "redirect_uri");
  const family = newToken(relay).token;
  return {
    what: "code",
    // Whoever lacks the verifier can neither use a code nor, by replaying it, end the grant.
    async find(tx) {
      const grant = await lockGrant(tx, "code", hashSecret(relay, code));
      const proven =
        /^[\w.~-]{43,128}$/.test(verifier) &&
        toBase64Url(hashSecret(relay, verifier)) === grant?.codeChallenge;
      return proven && (redirectUri ?? grant.redirectUri) === grant.redirectUri ? grant : undefined;
    },
    useOf: ({ familyHash }) => (familyHash === null ? "first" : "reused"),
    family,
    nextRefreshToken: `am_rt_${family}.${newToken(relay).token}`,
  };
}

function byRefreshToken(relay: Relay, parameters: URLSearchParams): Redemption {
  const token = required(parameters, "refresh_token");
  const family = REFRESH_TOKEN.exec(token)?.[1] ?? "";
  const nextRefreshToken = `am_rt_${family}.${derive(relay, "refresh", token)}`;
  return {
    what: "refresh token",
    find: (tx) => lockGrant(tx, "family", hashSecret(relay, family)),
    useOf({ refreshHash, expiresAt }) {
      const isCurrent = (text: string) => refreshHash && sameBytes(refreshHash, hashSecret(relay, text));
      if (isCurrent(token)) return "first";
      return isCurrent(nextRefreshToken) && isWithinGrace(relay, expiresAt, LIFE_MS.refreshToken)
        ? "repeated"
        : "reused";
    },
    family,
    nextRefreshToken,
  };
}

export function exchange(relay: Relay, clientId: string, parameters: URLSearchParams) {
  checkResource(relay, parameters);
  const type = required(parameters, "grant_type");
  if (type === "authorization_code") return redeem(relay, clientId, byCode(relay, parameters));
  if (type === "refresh_token") return redeem(relay, clientId, byRefreshToken(relay, parameters));
  throw new OAuthError(
    "unsupported_grant_type",
    "The grant_type must be authorization_code or refresh_token.",
  );
}

/** Either token ends the whole grant. An unknown one is no error (RFC 7009 §2.2). */
export function revoke(relay: Relay, clientId: string, token: string): Promise<void> {
  const family = REFRESH_TOKEN.exec(token)?.[1];
  return relay.db.transaction(async (tx) => {
    const grant = await lockGrant(tx, family ? "family" : "access", hashSecret(relay, family ?? token));
    if (grant?.clientId === clientId) await revokeGrant(tx, asClient(relay, grant), grant, "oauth.revoke");
  });
}
