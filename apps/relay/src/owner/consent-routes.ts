// The signed-in person's side: what the consent page shows and decides.

import {
  type Author,
  approveOAuthClient,
  type Database,
  findOwnedAgent,
  insertGrant,
  listGrants,
  lockAgent,
  revokeGrant,
} from "@agentmail/db";
import {
  type ConsentReview,
  consentDecision,
  consentRequest,
  forbidden,
  isHandle,
  LIMITS,
  MailError,
} from "@agentmail/protocol";
import { type Context, Hono } from "hono";
import type { SignedIn } from "../identity/context.ts";
import { findClient, hasDocument } from "../identity/oauth/clients.ts";
import { OAuthError } from "../identity/oauth/errors.ts";
import { parameter, required } from "../identity/oauth/parameters.ts";
import { describeRedirect, matchesRedirect } from "../identity/oauth/redirects.ts";
import { checkResource, resourceOf } from "../identity/oauth/resource.ts";
import { LIFE_MS } from "../identity/sign-in/lifetimes.ts";
import { newToken } from "../identity/sign-in/secrets.ts";
import { noSuch, readBody } from "../platform/http/arguments.ts";
import type { Relay } from "../platform/relay.ts";

/** Until both are known to be good, an error is shown and sent nowhere. */
async function readAddressee(relay: Relay, parameters: URLSearchParams) {
  try {
    const client = await findClient(relay, required(parameters, "client_id"));
    const [only, ...others] = client.redirectUris;
    const redirectUri = parameter(parameters, "redirect_uri") ?? (others.length === 0 ? only : undefined);
    if (redirectUri && client.redirectUris.some((registered) => matchesRedirect(registered, redirectUri))) {
      return { client, redirectUri, state: parameter(parameters, "state") };
    }
    throw new OAuthError(
      "invalid_request",
      "The app asks to be answered at an address that it has not registered.",
    );
  } catch (error) {
    throw error instanceof OAuthError ? new MailError("VALIDATION_ERROR", error.message) : error;
  }
}

/** The PKCE challenge, or why the request cannot be granted. */
function readChallenge(relay: Relay, parameters: URLSearchParams): string | OAuthError {
  try {
    if (required(parameters, "response_type") !== "code") {
      return new OAuthError("unsupported_response_type", "The response_type must be code.");
    }
    checkResource(relay, parameters);
    const challenge = parameter(parameters, "code_challenge") ?? "";
    if (parameter(parameters, "code_challenge_method") === "S256" && /^[\w-]{43}$/.test(challenge))
      return challenge;
    return new OAuthError("invalid_request", "The app must use PKCE with the method S256.");
  } catch (error) {
    if (error instanceof OAuthError) return error;
    throw error;
  }
}

async function readRequest(relay: Relay, query: string) {
  if (!relay.settings.oauth)
    throw forbidden("This relay's operator has turned OAuth off. Connect with an API key.");
  const parameters = new URLSearchParams(query);
  const { client, redirectUri, state } = await readAddressee(relay, parameters);
  function answer(fields: Record<string, string>): string {
    const url = new URL(redirectUri);
    // `iss` lets a client of several relays tell which one answered (RFC 9207).
    const all = { ...fields, ...(state && { state }), iss: relay.settings.publicUrl };
    for (const [name, value] of Object.entries(all)) url.searchParams.set(name, value);
    return url.href;
  }
  return { client, redirectUri, challenge: readChallenge(relay, parameters), answer };
}

/** A client that connects again abandons its earlier grant without a word, so those go first. */
async function makeRoom(tx: Database, by: Author, handle: string, clientId: string): Promise<void> {
  const grants = await listGrants(tx, handle, by.now);
  if (grants.length < LIMITS.appsPerAgent) return;
  const [idlest] = grants
    .filter((grant) => grant.clientId === clientId)
    .sort((one, other) => (one.lastUsedAt ?? one.createdAt) - (other.lastUsedAt ?? other.createdAt));
  if (!idlest)
    throw forbidden(`An agent may have ${LIMITS.appsPerAgent} connected apps. Revoke one under its Keys.`);
  await revokeGrant(tx, by, { id: idlest.id, handle }, "oauth.revoke");
}

async function decide(relay: Relay, context: Context<SignedIn>): Promise<string> {
  const { accountId, by } = context.var;
  const { request, handle, scope } = await readBody(context, consentDecision);
  const { client, redirectUri, challenge, answer } = await readRequest(relay, request);
  if (challenge instanceof OAuthError) return answer(challenge.toJSON());
  if (handle === undefined) return answer({ error: "access_denied" });
  const agent = isHandle(handle) && (await findOwnedAgent(relay.db, accountId, handle));
  if (!agent) throw noSuch("agent");
  if (agent.custody === "local")
    throw forbidden(
      "That agent's keys are on your machine, so an app cannot act as it. Choose another agent.",
    ).about("handle");

  const code = newToken(relay);
  await relay.db.transaction(async (tx) => {
    if (!(await lockAgent(tx, handle))) throw noSuch("agent");
    await makeRoom(tx, by, handle, client.id);
    if (!hasDocument(client.id)) await approveOAuthClient(tx, client.id);
    await insertGrant(tx, by, {
      ...{
        handle,
        scope,
        redirectUri,
        clientId: client.id,
        clientName: client.name,
        resource: resourceOf(relay),
      },
      ...{ codeChallenge: challenge, codeHash: code.hash, expiresAt: by.now + LIFE_MS.oauthCode },
      unusableHash: newToken(relay).hash,
    });
  });
  return answer({ code: code.token });
}

export function consentRoutes(relay: Relay) {
  return new Hono<SignedIn>()
    .post("/review", async (context) => {
      const { request } = await readBody(context, consentRequest);
      const { client, redirectUri, challenge, answer } = await readRequest(relay, request);
      return context.json({
        client_name: client.name,
        published_by: hasDocument(client.id) ? new URL(client.id).host : null,
        ...describeRedirect(redirectUri),
        problem:
          challenge instanceof OAuthError
            ? { message: challenge.message, redirect: answer(challenge.toJSON()) }
            : null,
      } satisfies ConsentReview);
    })
    .post("/decide", async (context) => context.json({ redirect: await decide(relay, context) }));
}
