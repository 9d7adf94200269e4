// Microsoft's flows for a public client: in a browser, or with a code that is entered on any device.
import { CryptoProvider } from "@azure/msal-node";
import type { User } from "@microsoft/microsoft-graph-types";
import { graphService } from "../../providers/graph/service.ts";
import { withMsal } from "./msal.ts";
import { awaitRedirect } from "./redirect.ts";
import type { Guide, SignInOptions, Tokens, Vendor } from "./vendor.ts";

type Outcome = Awaited<ReturnType<typeof withMsal>>;

/** A scope without a resource is Graph's. msal adds openid, profile and offline_access. */
const fullScopes = ({ kind, client, scopes }: SignInOptions) =>
  kind === "microsoft" ? scopes : [...scopes.map((scope) => `${client.apiUrl}/${scope}`), "email"];

function tokensOf({ result, refreshToken }: Outcome, scopes: string[]): Tokens {
  // They come back with or without their resource, and in either case.
  const granted = result.scopes.map((scope) => scope.replace(/.*(\/|%2F)/i, "").toLowerCase());
  return {
    accessToken: result.accessToken,
    expiresAt: result.expiresOn?.getTime() ?? 0,
    refreshToken,
    withheld: scopes.filter((scope) => !granted.includes(scope.toLowerCase())),
  };
}

const byDeviceCode = (options: SignInOptions, guide: Guide) =>
  withMsal(options.client, (app) =>
    app.acquireTokenByDeviceCode({
      scopes: fullScopes(options),
      deviceCodeCallback: ({ verificationUri, userCode }) => guide.enterCode(verificationUri, userCode),
    }),
  );

const inBrowser = (options: SignInOptions, guide: Guide) =>
  withMsal(options.client, async (app, realUrl) => {
    const scopes = fullScopes(options);
    const { verifier, challenge } = await new CryptoProvider().generatePkceCodes();
    const request = {
      scopes,
      codeChallenge: challenge,
      codeChallengeMethod: "S256",
      loginHint: options.user,
    };
    // The portal's form takes http://localhost, for any port, and refuses 127.0.0.1.
    // Only the port may differ from what is registered, so like msal's own listener this sends no slash.
    const { code, url } = await awaitRedirect("localhost", guide, async (address, state) =>
      realUrl(await app.getAuthCodeUrl({ ...request, redirectUri: new URL(address).origin, state })),
    );
    return app.acquireTokenByCode({ scopes, code, redirectUri: url.origin, codeVerifier: verifier });
  });

/** Its main address, the name that it signs in with, and its aliases. */
async function namesAtGraph({ client }: SignInOptions, token: string) {
  const credential = { token: async () => token, discard() {}, repair: "the same command" };
  const graph = graphService({ base: `${client.apiUrl}/v1.0`, credential });
  const { mail, userPrincipalName } = await graph.json<User>("/me", {
    query: { $select: "mail,userPrincipalName" },
  });
  // Apart, because a personal account has only some of a directory's properties.
  const answer = await graph.call("/me", { query: { $select: "proxyAddresses" }, accepts: [400, 403] });
  const aliases = graph.parse<User>(answer).proxyAddresses ?? [];
  return [mail, userPrincipalName, ...aliases.map((each) => /^smtp: ?(.+)/i.exec(each)?.[1])];
}

export const microsoft: Vendor = {
  async signIn(options, guide) {
    const outcome = await (options.client.byDeviceCode ? byDeviceCode : inBrowser)(options, guide);
    const tokens = tokensOf(outcome, options.scopes);
    const claims: { email?: string; preferred_username?: string } = outcome.result.idTokenClaims;
    const names =
      options.kind === "microsoft" && tokens.withheld.length === 0
        ? await namesAtGraph(options, tokens.accessToken)
        : [claims.email, claims.preferred_username];
    return { ...tokens, names: names.filter((name) => typeof name === "string") };
  },

  async renew(signIn) {
    const request = { refreshToken: signIn.refreshToken, scopes: fullScopes(signIn) };
    return tokensOf(
      await withMsal(signIn.client, (app) => app.acquireTokenByRefreshToken(request)),
      signIn.scopes,
    );
  },
};
