// One use of msal, which asks the client's own login address and no other.
import { setTimeout as delay } from "node:timers/promises";
import { type AuthenticationResult, type INetworkModule, PublicClientApplication } from "@azure/msal-node";
import { hasFault, ProviderError } from "../../providers/mail-provider.ts";
import type { Client } from "../../store/sign-ins.ts";
import { askIdentityService, Busy, Denied, unreadable } from "./identity-service.ts";

/** RFC 8628, section 3.5. */
const SLOW_DOWN_MS = 5_000;
const BACK_OFF_MS = 1_000;
const LONGEST_WAIT_MS = 60_000;
const PENDING = { error: "authorization_pending" };

const isPoll = (request?: RequestInit) => new URLSearchParams(String(request?.body)).has("device_code");
const isPassing = (error: unknown) =>
  error instanceof Busy ? error.waitMs <= LONGEST_WAIT_MS : hasFault(error, "connection");

/** Its cache is left in memory. The refresh token, which is all of it that has to last, is given to the caller. */
export async function withMsal(
  { id, tenant = "common", loginUrl }: Client,
  work: (
    app: PublicClientApplication,
    realUrl: (url: string) => string,
  ) => Promise<AuthenticationResult | null>,
) {
  // msal takes only https, so it is told that also of a service on this machine.
  const { host } = new URL(loginUrl);
  const authority = `https://${host}/${tenant}`;
  function realUrl(url: string): string {
    if (!url.startsWith(`https://${host}/`)) throw unreadable("Microsoft");
    return loginUrl + url.slice(`https://${host}`.length);
  }

  let failure: unknown;
  let refreshToken: string | undefined;
  let slowedMs = 0;
  async function post(url: string, request: RequestInit | undefined): Promise<object> {
    await delay(slowedMs);
    try {
      const body = await askIdentityService("Microsoft", new URL(realUrl(url)), {
        ...request,
        method: "POST",
      });
      if (typeof body.refresh_token === "string") refreshToken = body.refresh_token;
      return body;
    } catch (error) {
      const code = error instanceof Denied && error.code;
      // msal would give up at this one.
      if (code === "slow_down") slowedMs += SLOW_DOWN_MS;
      if (code === "slow_down" || code === PENDING.error) return PENDING;
      // The owner may be entering the code just now, and it is still good.
      if (isPoll(request) && isPassing(error)) {
        if (error instanceof Busy) await delay(error.waitMs);
        else slowedMs += BACK_OFF_MS;
        return PENDING;
      }
      // msal would put an error of its own in its place.
      failure = error;
      throw error;
    }
  }
  const networkClient: INetworkModule = {
    sendGetRequestAsync: () => Promise.reject(unreadable("Microsoft")),
    sendPostRequestAsync: async <Body>(url: string, request?: RequestInit) => ({
      ...{ status: 200, headers: {} },
      body: (await post(url, request)) as Body,
    }),
  };

  const app = new PublicClientApplication({
    auth: {
      ...{ clientId: id, authority },
      // Without these two it would ask Microsoft's public cloud about the host, and the host about its endpoints.
      knownAuthorities: [host],
      authorityMetadata: JSON.stringify({
        authorization_endpoint: `${authority}/oauth2/v2.0/authorize`,
        token_endpoint: `${authority}/oauth2/v2.0/token`,
        issuer: `${authority}/v2.0`,
        jwks_uri: `${authority}/discovery/v2.0/keys`,
      }),
    },
    system: { networkClient },
  });
  const result = await work(app, realUrl).catch((error) => {
    if (error.errorCode === "device_code_expired") throw new Denied("expired_token", "the code has expired");
    throw failure ?? (error instanceof ProviderError ? error : unreadable("Microsoft"));
  });
  if (!result?.accessToken) throw unreadable("Microsoft");
  return { result, refreshToken };
}
