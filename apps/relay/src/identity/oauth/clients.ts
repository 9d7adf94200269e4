// The two ways in which a client makes itself known: by registering (RFC 7591), or by an address that serves its metadata.
import { fromUtf8 } from "@agentmail/crypto";
import { findOAuthClient, insertOAuthClient } from "@agentmail/db";
import { OutboundError } from "@agentmail/outbound";
import { findLongList, firstCharacters, INVISIBLE, orElse } from "@agentmail/protocol";
import * as z from "zod";
import type { Relay } from "../../platform/relay.ts";
import { newToken } from "../sign-in/secrets.ts";
import { OAuthError } from "./errors.ts";
import { isUsableRedirect } from "./redirects.ts";

export const AUTH_METHODS = ["none", "client_secret_post", "client_secret_basic"];
export const GRANT_TYPES = ["authorization_code", "refresh_token"];
const MOST_REDIRECTS = 10;
const MOST_UNAPPROVED = 2_000;
const LARGEST_DOCUMENT_BYTES = 16 * 1024;

export interface Client {
  id: string;
  name: string;
  redirectUris: string[];
}

const metadata = z.object({
  client_id: z.string().nullish(),
  client_name: z.string().nullish(),
  redirect_uris: z.array(z.string()).min(1).max(MOST_REDIRECTS),
  token_endpoint_auth_method: z.string().nullish(),
  token_endpoint_auth_methods_supported: z.array(z.string()).max(20).nullish(),
});

const readMetadata = (json: unknown) =>
  findLongList(metadata, json) ? undefined : metadata.safeParse(json).data;

export const hasDocument = (clientId: string) => /^https?:\/\//.test(clientId);

function plainName(name: string | null | undefined): string {
  const visible = (name ?? "").replace(INVISIBLE, "").replace(/[\s\p{Cc}\p{Cs}]+/gu, " ");
  return firstCharacters(visible.trim(), 60) || "An unnamed app";
}

export async function registerClient(relay: Relay, json: unknown) {
  const parsed = readMetadata(json);
  if (!parsed) {
    throw new OAuthError(
      "invalid_client_metadata",
      `Send a JSON object with 1 to ${MOST_REDIRECTS} redirect_uris.`,
    );
  }
  const { redirect_uris, token_endpoint_auth_method } = parsed;
  if (!redirect_uris.every(isUsableRedirect)) {
    throw new OAuthError(
      "invalid_redirect_uri",
      "Each redirect URI must be https, http on loopback, or an app's own scheme, and have no fragment.",
    );
  }
  // RFC 7591 would default to a secret, but MCP clients that name no method have nowhere to keep one.
  const method = token_endpoint_auth_method ?? "none";
  if (!AUTH_METHODS.includes(method)) {
    throw new OAuthError(
      "invalid_client_metadata",
      `token_endpoint_auth_method must be one of: ${AUTH_METHODS.join(", ")}.`,
    );
  }
  const secret = method === "none" ? undefined : newToken(relay);
  const client = {
    name: plainName(parsed.client_name),
    redirectUris: redirect_uris,
    createdAt: relay.clock(),
  };
  return {
    client_id: await insertOAuthClient(relay.db, { ...client, secretHash: secret?.hash }, MOST_UNAPPROVED),
    client_id_issued_at: Math.floor(client.createdAt / 1000),
    ...(secret && { client_secret: secret.token, client_secret_expires_at: 0 }),
    client_name: client.name,
    redirect_uris,
    token_endpoint_auth_method: method,
    grant_types: GRANT_TYPES,
    response_types: ["code"],
  };
}

export async function findRegistered(relay: Relay, id: string) {
  const client = z.guid().safeParse(id).success && (await findOAuthClient(relay.db, id));
  if (client && client.id === id) return client;
  throw new OAuthError(
    "invalid_client",
    "This relay does not know the app. Remove the connector there, and add it again.",
  );
}

function parseDocument(body: Uint8Array) {
  return orElse(() => readMetadata(JSON.parse(fromUtf8(body).trim())), undefined);
}

async function fetchDocument(relay: Relay, id: string): Promise<Client> {
  const refuse = (why: string) =>
    new OAuthError("invalid_client", `The app's metadata document cannot be used: ${why}.`);
  if (!relay.settings.takesClientDocuments) throw refuse("this relay takes only apps that register");
  const url = URL.canParse(id) ? new URL(id) : null;
  if (url?.href !== id || url.pathname === "/" || id.includes("#")) {
    throw refuse("its address must be in normal form, with a path and no fragment");
  }
  const request = {
    method: "GET",
    headers: { accept: "application/json" },
    largestBytes: LARGEST_DOCUMENT_BYTES,
  } as const;
  const { status, body } = await relay.fetchPublic(id, request).catch((error: unknown) => {
    throw error instanceof OutboundError ? refuse(error.message) : error;
  });
  if (status !== 200) {
    // Some hosts turn away whole data centres.
    const advice = status === 403 ? ", which the relay's operator can get round with OAUTH=registration" : "";
    throw refuse(`its address answers with HTTP ${status}${advice}`);
  }
  const document = parseDocument(body);
  if (!document) throw refuse(`it is not JSON with 1 to ${MOST_REDIRECTS} redirect_uris`);
  if (document.client_id !== id) throw refuse("its client_id is not its own address");
  const methods = [
    document.token_endpoint_auth_method ?? "none",
    ...(document.token_endpoint_auth_methods_supported ?? []),
  ];
  if (!methods.includes("none")) throw refuse("it does not allow the token_endpoint_auth_method none");
  return {
    id,
    name: plainName(document.client_name),
    redirectUris: document.redirect_uris.filter(isUsableRedirect),
  };
}

/** Only for a signed-in person, so that no stranger can make the relay fetch anything. */
export function findClient(relay: Relay, id: string): Promise<Client> {
  return hasDocument(id) ? fetchDocument(relay, id) : findRegistered(relay, id);
}
