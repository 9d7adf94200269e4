// The relay as a client of an OpenID Connect provider: the code flow, with PKCE, state and nonce.
import type { Identity } from "@agentmail/db";
import * as client from "openid-client";
import type { Relay } from "../../platform/relay.ts";
import { identityOf } from "./identity.ts";

/** What the answer is checked against. */
export interface FlowChecks {
  pkceCodeVerifier: string;
  expectedState: string;
  expectedNonce: string;
}

export interface OidcClient {
  start(): Promise<{ url: string; checks: FlowChecks }>;
  /** `search` is the query that the provider sent the browser back with. */
  finish(search: string, checks: FlowChecks): Promise<Identity>;
}

const TIMEOUT_SECONDS = 10;

/** In the body where the provider allows it, because providers disagree on how Basic credentials are encoded. */
function authentication(secret: string | undefined): client.ClientAuth {
  if (secret === undefined) return client.None();
  return (server, ...rest) => {
    const inBody = server.token_endpoint_auth_methods_supported?.includes("client_secret_post");
    return (inBody ? client.ClientSecretPost : client.ClientSecretBasic)(secret)(server, ...rest);
  };
}

export async function discoverProvider(
  { issuer, clientId, clientSecret }: NonNullable<Relay["settings"]["oidc"]>,
  redirectUri: string,
): Promise<OidcClient> {
  const url = new URL(issuer);
  // The settings let only a provider on localhost go without TLS.
  const execute = [
    client.enableNonRepudiationChecks,
    ...(url.protocol === "http:" ? [client.allowInsecureRequests] : []),
  ];
  const config = await client.discovery(url, clientId, undefined, authentication(clientSecret), {
    execute,
    timeout: TIMEOUT_SECONDS,
  });

  return {
    async start() {
      const checks = {
        pkceCodeVerifier: client.randomPKCECodeVerifier(),
        expectedState: client.randomState(),
        expectedNonce: client.randomNonce(),
      };
      const { href } = client.buildAuthorizationUrl(config, {
        redirect_uri: redirectUri,
        scope: "openid email profile",
        code_challenge: await client.calculatePKCECodeChallenge(checks.pkceCodeVerifier),
        code_challenge_method: "S256",
        state: checks.expectedState,
        nonce: checks.expectedNonce,
      });
      return { url: href, checks };
    },

    async finish(search, checks) {
      const tokens = await client.authorizationCodeGrant(config, new URL(`${redirectUri}${search}`), checks);
      const claims = tokens.claims();
      // Many providers keep the address out of the ID token. It is only a label, so it may be missing.
      const profile =
        claims && !claims.email
          ? await client.fetchUserInfo(config, tokens.access_token, claims.sub).catch(() => ({}))
          : {};
      const identity = claims && identityOf(claims.iss, { ...profile, ...claims });
      if (!identity) throw new Error("expected an ID token with a subject");
      return identity;
    },
  };
}
