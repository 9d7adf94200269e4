// Every request of msal and of openid-client goes through here, so each is bounded, and fails in our own words.

import { orElse } from "@agentmail/protocol";
import { ProviderError, unavailable } from "../../providers/mail-provider.ts";
import { exchange, retryAfter } from "../../providers/web/exchange.ts";
import { isSafeUrl } from "../../providers/web/service.ts";

export const REQUEST_MS = 20_000;
const LARGEST_ANSWER_BYTES = 1024 * 1024;
const USUAL_WAIT_MS = 1_000;
/** The last is Google's own. */
const PASSING = ["temporarily_unavailable", "server_error", "internal_failure"];

/** An error of RFC 6749. The message is the vendor's reason alone, for the caller to put in a sentence. */
export class Denied extends ProviderError {
  readonly code: string;

  constructor(code: string, description: unknown) {
    // Microsoft's goes on with ids for its support.
    const [words = ""] = typeof description === "string" ? description.split(/\s*Trace ID:/) : [];
    super("sign_in", (words ? `${code}: ${words}` : code).replace(/[\s\p{Cc}]+/gu, " ").slice(0, 400));
    this.code = code;
  }
}

export class Busy extends ProviderError {
  readonly waitMs: number;

  constructor(name: string, waitMs = USUAL_WAIT_MS) {
    super("connection", `${name}'s sign-in service is busy or unavailable. Try again later.`);
    this.waitMs = waitMs;
  }
}

export const unreadable = (name: string) =>
  unavailable(
    `${name}'s sign-in service gave an answer that cannot be used. Check its address and this machine's clock, and try again.`,
  );

export async function askIdentityService(name: string, url: URL, init: RequestInit) {
  if (!isSafeUrl(url))
    throw new ProviderError(
      "tls",
      `${name}'s sign-in service named an address without TLS, which was not used.`,
    );
  const answer = await exchange(
    url,
    { ...init, signal: AbortSignal.timeout(REQUEST_MS) },
    LARGEST_ANSWER_BYTES,
  );
  if ("broke" in answer) {
    throw answer.broke === "tls"
      ? new ProviderError("tls", `The certificate of ${url.host} is not trusted (${answer.code}).`)
      : unavailable(`${url.host} could not be reached (${answer.code}). Try again later.`);
  }
  const { status } = answer;
  const body = orElse<Record<string, unknown>, undefined>(
    () => JSON.parse(answer.bytes.toString()),
    undefined,
  );
  const error = body?.error;
  if (status === 429 || status >= 500 || PASSING.includes(String(error)))
    throw new Busy(name, retryAfter(answer));
  if (typeof error === "string") throw new Denied(error, body?.error_description);
  if (status !== 200 || !body) throw unreadable(name);
  return body;
}
