// Google's flow for installed apps.
import * as openid from "openid-client";
import { ProviderError } from "../../providers/mail-provider.ts";
import type { Client } from "../../store/sign-ins.ts";
import { askIdentityService, unreadable } from "./identity-service.ts";
import { awaitRedirect } from "./redirect.ts";
import type { Tokens, Vendor } from "./vendor.ts";

function discover({ id, secret, loginUrl }: Client): Promise<openid.Configuration> {
  return openid.discovery(new URL(loginUrl), id, secret, undefined, {
    // Our own request allows plain HTTP only on this machine.
    execute: loginUrl.startsWith("http:") ? [openid.allowInsecureRequests] : [],
    [openid.customFetch]: async (url, { method, headers, body }) =>
      Response.json(
        await askIdentityService("Google", new URL(url), { method, headers, body } as RequestInit),
      ),
  });
}

/** openid-client wraps what our request throws, and its own errors may hold the tokens. */
async function inOurWords<Result>(work: () => Promise<Result>): Promise<Result> {
  try {
    return await work();
  } catch (error) {
    const own = [error, (error as Error).cause].find((each) => each instanceof ProviderError);
    throw own ?? unreadable("Google");
  }
}

function tokensOf(answer: openid.TokenEndpointResponse, scopes: string[]): Tokens {
  const granted = answer.scope?.split(" ") ?? scopes;
  return {
    accessToken: answer.access_token,
    expiresAt: Date.now() + (answer.expires_in ?? 0) * 1000,
    refreshToken: answer.refresh_token,
    withheld: scopes.filter((scope) => !granted.includes(scope)),
  };
}

export const google: Vendor = {
  signIn: ({ client, user, scopes }, guide) =>
    inOurWords(async () => {
      const configuration = await discover(client);
      const pkceCodeVerifier = openid.randomPKCECodeVerifier();
      const challenge = await openid.calculatePKCECodeChallenge(pkceCodeVerifier);
      const { url, state } = await awaitRedirect("127.0.0.1", guide, async (redirect_uri, state) => {
        const page = openid.buildAuthorizationUrl(configuration, {
          ...{ redirect_uri, state, code_challenge: challenge, code_challenge_method: "S256" },
          // The first two say who has signed in.
          scope: ["openid", "email", ...scopes].join(" "),
          login_hint: user,
          // Only a consent that was asked for is sure to bring a refresh token.
          ...{ access_type: "offline", prompt: "consent" },
        });
        return page.href;
      });
      const checks = { pkceCodeVerifier, expectedState: state, idTokenExpected: true };
      const answer = await openid.authorizationCodeGrant(configuration, url, checks);
      const claims = answer.claims();
      return { ...tokensOf(answer, scopes), names: claims?.email_verified ? [String(claims.email)] : [] };
    }),

  renew: ({ client, refreshToken, scopes }) =>
    inOurWords(async () =>
      tokensOf(await openid.refreshTokenGrant(await discover(client), refreshToken), scopes),
    ),
};
