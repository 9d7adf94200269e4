// The client's side: discovery, registration and tokens. /oauth/authorize is a page of the dashboard.
import { fromBase64, fromUtf8, sameBytes } from "@agentmail/crypto";
import { ERROR_CATALOGUE, MailError } from "@agentmail/protocol";
import { type Context, Hono } from "hono";
import { readBytes } from "../../platform/http/body.ts";
import { clientAddress } from "../../platform/http/client-address.ts";
import { readJson } from "../../platform/http/read-json.ts";
import { uncached } from "../../platform/http/same-origin.ts";
import { CallLimit } from "../../platform/queues/call-limit.ts";
import type { Relay } from "../../platform/relay.ts";
import { hashSecret } from "../sign-in/secrets.ts";
import { AUTH_METHODS, findRegistered, GRANT_TYPES, hasDocument, registerClient } from "./clients.ts";
import { OAuthError } from "./errors.ts";
import { parameter, required } from "./parameters.ts";
import { resourceOf, SCOPE } from "./resource.ts";
import { exchange, revoke } from "./tokens.ts";

/** For each address, and all of a web client's users may share one. */
const PER_MINUTE = { registrations: 30, tokens: 600 };

const RESOURCE_METADATA = "/.well-known/oauth-protected-resource";

/** A request with no token at all gets no error code (RFC 6750 §3.1). */
export function challengeOf({ settings }: Relay, request: Request): string {
  const error = request.headers.has("authorization") ? 'error="invalid_token", ' : "";
  return `Bearer realm="agentmail", ${error}resource_metadata="${settings.publicUrl}${RESOURCE_METADATA}/mcp", scope="${SCOPE}"`;
}

function basicCredentials(context: Context): string[] {
  const encoded = /^basic\s+(\S+)$/i.exec(context.req.header("authorization") ?? "")?.[1];
  try {
    return encoded ? fromUtf8(fromBase64(encoded)).split(":").map(decodeURIComponent) : [];
  } catch {
    throw new OAuthError("invalid_client", "The Authorization header is malformed.");
  }
}

/** The form, and the id of the client that has shown its secret, if it has one. */
async function readForm(relay: Relay, context: Context) {
  const parameters = new URLSearchParams(new TextDecoder().decode(await readBytes(context.req.raw)));
  const [clientId = required(parameters, "client_id"), secret = parameter(parameters, "client_secret")] =
    basicCredentials(context);
  const secretHash = hasDocument(clientId) ? null : (await findRegistered(relay, clientId)).secretHash;
  if (secretHash && !sameBytes(secretHash, hashSecret(relay, secret ?? ""))) {
    throw new OAuthError("invalid_client", "The client secret is missing or wrong.");
  }
  return { clientId, parameters };
}

/** One of the relay's own refusals, in OAuth's shape. */
function refuseRequest(context: Context, { code, message, retryAfter }: MailError): Response {
  if (retryAfter === null)
    return context.json(new OAuthError("invalid_request", message), code === "MESSAGE_TOO_LARGE" ? 413 : 400);
  const body = { error: "temporarily_unavailable", error_description: message };
  return context.json(body, ERROR_CATALOGUE[code].status, { "retry-after": String(retryAfter) });
}

function endpoints(relay: Relay): Hono {
  const limitOf = (perMinute: number) =>
    new CallLimit(relay.settings.callsPerMinute && perMinute, relay.clock);
  const [registrations, tokens] = [limitOf(PER_MINUTE.registrations), limitOf(PER_MINUTE.tokens)];
  const limited =
    (limit: CallLimit, serve: (context: Context) => Promise<Response>) => async (context: Context) => {
      const refusal = limit.count(clientAddress(relay, context));
      if (refusal) return refuseRequest(context, refusal);
      try {
        return await serve(context);
      } catch (error) {
        if (error instanceof MailError) return refuseRequest(context, error);
        if (!(error instanceof OAuthError)) throw error;
        if (error.code !== "invalid_client") return context.json(error, 400);
        return context.json(error, 401, { "www-authenticate": 'Basic realm="agentmail"' });
      }
    };

  return new Hono()
    .post(
      "/register",
      uncached,
      limited(registrations, async (context) =>
        context.json(await registerClient(relay, await readJson(context.req.raw)), 201),
      ),
    )
    .post(
      "/token",
      uncached,
      limited(tokens, async (context) => {
        const { clientId, parameters } = await readForm(relay, context);
        return context.json(await exchange(relay, clientId, parameters));
      }),
    )
    .post(
      "/revoke",
      uncached,
      limited(tokens, async (context) => {
        const { clientId, parameters } = await readForm(relay, context);
        await revoke(relay, clientId, required(parameters, "token"));
        return context.json({});
      }),
    );
}

export function oauthRoutes(relay: Relay): Hono {
  if (!relay.settings.oauth) return new Hono();
  const issuer = relay.settings.publicUrl;
  const resource = {
    resource: resourceOf(relay),
    resource_name: "AgentMail Relay",
    authorization_servers: [issuer],
    scopes_supported: [SCOPE],
    bearer_methods_supported: ["header"],
  };
  const server = {
    issuer,
    authorization_endpoint: `${issuer}/oauth/authorize`,
    token_endpoint: `${issuer}/oauth/token`,
    registration_endpoint: `${issuer}/oauth/register`,
    revocation_endpoint: `${issuer}/oauth/revoke`,
    scopes_supported: [SCOPE],
    response_types_supported: ["code"],
    response_modes_supported: ["query"],
    grant_types_supported: GRANT_TYPES,
    code_challenge_methods_supported: ["S256"],
    token_endpoint_auth_methods_supported: AUTH_METHODS,
    revocation_endpoint_auth_methods_supported: AUTH_METHODS,
    client_id_metadata_document_supported: relay.settings.takesClientDocuments,
    authorization_response_iss_parameter_supported: true,
  };
  return (
    new Hono()
      .get(`${RESOURCE_METADATA}/mcp`, (context) => context.json(resource))
      // Its `resource` must be what this address is derived from (RFC 9728 §3.3).
      .get(RESOURCE_METADATA, (context) => context.json({ ...resource, resource: issuer }))
      .get("/.well-known/oauth-authorization-server", (context) => context.json(server))
      .route("/oauth", endpoints(relay))
  );
}
