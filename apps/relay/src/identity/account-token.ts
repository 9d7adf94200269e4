// A program that manages an account's agents, and nothing else of the account.
import { toUtf8 } from "@agentmail/crypto";
import { findToken, recordTokenUse } from "@agentmail/db";
import { ACCOUNT_ROUTES, forbidden, HUMAN, isUnexpired, MINUTE, unauthorized } from "@agentmail/protocol";
import type { Context } from "hono";
import { logOf } from "../platform/http/observe.ts";
import type { Relay } from "../platform/relay.ts";
import { hasEnded } from "./authenticate.ts";
import { hashSecret } from "./sign-in/secrets.ts";
import type { Visitor } from "./sign-in/sessions.ts";
import { matchesRoute, routeOf } from "./supervision/narrowing.ts";

const ALLOWED = [
  ...Object.values(ACCOUNT_ROUTES).map(({ method, path }) => `${method} ${path.replace(/\{\w+\}/g, "*")}`),
  "GET /events",
];

/** Asks the database every time, so that a revocation holds on every relay at once. */
export async function tokenVisitor(relay: Relay, context: Context, text: string): Promise<Visitor> {
  const { db, clock, primitives } = relay;
  const hash = hashSecret(relay, text);
  const { token, account } = (await findToken(db, hash)) ?? {};
  if (!token || !account || token.revokedAt !== null)
    throw unauthorized(
      "The account token is wrong, revoked or another relay's. Check it and the relay's address.",
    );
  if (hasEnded(relay, token))
    throw unauthorized("The account token has expired. Make a new one in the dashboard, under Account.");
  if (token.lastUsedAt === null || !isUnexpired(token.lastUsedAt + MINUTE, clock(), MINUTE))
    await recordTokenUse(db, token.id, clock()).catch((error) =>
      logOf(relay, context.req.raw).fault("token_use.failed", error),
    );

  const route = routeOf(context);
  if (
    (route.split("/")[2] === HUMAN && route.includes(" /agents/")) ||
    !ALLOWED.some((pattern) => matchesRoute(pattern, route))
  )
    throw forbidden(
      "An account token manages only agents, API keys, contacts, aliases, webhooks and events. Do this in the dashboard.",
    );
  // Not the stored hash: what is derived from this must need the token itself.
  return {
    account,
    actor: `token:${token.id}`,
    sessionHash: primitives.hmacSha256(hash, toUtf8(text)),
    isToken: true,
  };
}
