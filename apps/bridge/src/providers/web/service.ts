// Calls a provider's HTTP interface: signed in, a few at a time, waiting when told to, and never twice where that could do harm.

import { setMaxListeners } from "node:events";
import { isIPv4 } from "node:net";
import { backOff, withDeadline } from "@agentmail/protocol";
import pLimit from "p-limit";
import { pause } from "../../platform/loop.ts";
import { ProviderError, refused, unavailable } from "../mail-provider.ts";
import type { Credential } from "./credential.ts";
import { type Answer, type Break, exchange, retryAfter } from "./exchange.ts";

export interface ServiceSettings {
  /** As a sentence names it. */
  name: string;
  /** Paths are put behind it, and the credential goes to no other origin. */
  base: string;
  credential: Credential;
  /** What stands before the token in Authorization. Default: Bearer. */
  scheme?: string;
  /** Sent with every request that is signed in. A request's own Prefer is added to this one. */
  headers?: Record<string, string>;
  /** For throttling that is not a 429. */
  isThrottled?(answer: Answer): boolean;
  /** For an answer that looks like the loss of one item, and is about the whole account. */
  isAway?(answer: Answer): boolean;
  timing?: Partial<typeof TIMING>;
}

export interface ServiceRequest {
  method?: string;
  /** Undefined values are left out. */
  query?: Record<string, string | number | boolean | undefined>;
  /** An empty value leaves out the service's own. */
  headers?: Record<string, string>;
  json?: unknown;
  body?: string | Uint8Array;
  /** Whether doing it twice is harmless. Default: only for GET. Otherwise a lost answer or a 5xx is `in_doubt`. */
  isRepeatable?: boolean;
  /** For an address that the service handed out and that is its own credential, such as an upload's. */
  isAnonymous?: boolean;
  /** For a download. At another origin it goes on without the token. */
  followsRedirects?: boolean;
  /** Statuses other than 2xx that the caller handles. The rest are `refused`. */
  accepts?: readonly number[];
  /** A longer answer is cut. Default: 16 MiB. */
  maxBytes?: number;
}

export interface WebService {
  name: string;
  /** `target` is a path, with its parts encoded, or a whole link that the service gave. */
  call(target: string, request?: ServiceRequest): Promise<Answer>;
  json<Shape>(target: string, request?: ServiceRequest): Promise<Shape>;
  /** The body of an answer that `call` gave. */
  parse<Shape>(answer: Answer): Shape;
  /** Aborts when it is closed. */
  signal: AbortSignal;
  /** A change under way is left to finish: cutting it would put its outcome in doubt. */
  close(): void;
}

const TIMING = {
  /** For a whole request and its answer. */
  request: 120_000,
  /** The most that one call waits out. A tool has 45 seconds, so a longer wait is refused at once. */
  longestWait: 30_000,
  /** Where the service names no time. It doubles. */
  firstRetry: 1_000,
  /** Whatever the service asks, it is tried again after this. */
  longestThrottle: 3_600_000,
};

/** Graph's limit for a mailbox. */
const AT_ONCE = 4;
const MOST_RETRIES = { throttled: 20, failed: 2 };
const REDIRECTS = [302, 303, 307];
const MOST_REDIRECTS = 3;
const LARGEST_ANSWER_BYTES = 16 * 1024 * 1024;

/** A token or a password may go only over TLS, or stay on this machine. */
export function isSafeUrl({ protocol, hostname }: URL): boolean {
  const isLoopback = hostname === "[::1]" || (isIPv4(hostname) && hostname.startsWith("127."));
  return protocol === "https:" || (protocol === "http:" && isLoopback);
}

/** Microsoft and Google both give `{error: {message}}`. */
function wordsOf({ status, bytes }: Answer): string {
  try {
    const { message } = JSON.parse(bytes.toString()).error;
    return `HTTP ${status}: ${message.replace(/[\s\p{Cc}]+/gu, " ").slice(0, 300)}`;
  } catch {
    return `HTTP ${status}`;
  }
}

export function webService(settings: ServiceSettings): WebService {
  const { name, base, credential, scheme = "Bearer", isThrottled, isAway } = settings;
  const timing = { ...TIMING, ...settings.timing };
  const closing = new AbortController();
  const { signal } = closing;
  setMaxListeners(0, signal);
  const inTurn = pLimit(AT_ONCE);
  /** Every call keeps to it: one that came sooner would only prolong the throttling. */
  let throttledUntil = 0;

  const closed = () => unavailable(`The connection to ${name} is closed.`);
  const inDoubt = (cause: string) =>
    new ProviderError(
      "in_doubt",
      `${name} gave no clear answer (${cause}), so this may have been done. Look before you repeat it.`,
    );

  function urlOf(target: string, { query = {}, isAnonymous }: ServiceRequest): URL {
    const text = target.startsWith("/") ? base.replace(/\/$/, "") + target : target;
    // URLSearchParams would write a space as "+", which OData does not read as one everywhere.
    const pairs = Object.entries(query).flatMap(([key, value]) =>
      value === undefined ? [] : `${key}=${encodeURIComponent(value)}`,
    );
    const url = URL.parse(
      pairs.length > 0 ? `${text}${text.includes("?") ? "&" : "?"}${pairs.join("&")}` : text,
    );
    const isOwn = url?.origin === new URL(base).origin;
    if (url && isSafeUrl(url) && (isOwn || (isAnonymous && url.protocol === "https:"))) return url;
    throw refused(`${name} gave a link that leads elsewhere, and it was not followed.`);
  }

  async function awaitLeave(deadline: number): Promise<void> {
    while (!signal.aborted && throttledUntil > performance.now()) {
      const wait = throttledUntil - performance.now();
      if (throttledUntil > deadline)
        throw unavailable(
          `${name} is throttling this mail account. Try again in ${Math.ceil(wait / 1000)} seconds.`,
        );
      await pause(wait, signal);
    }
    if (signal.aborted) throw closed();
  }

  async function attempt(
    url: URL,
    request: ServiceRequest & { isRepeatable: boolean },
    token: string | undefined,
  ) {
    const { method, json, isRepeatable, maxBytes = LARGEST_ANSWER_BYTES } = request;
    const headers = new Headers(
      token === undefined ? {} : { ...settings.headers, authorization: `${scheme} ${token}` },
    );
    for (const [header, value] of Object.entries(request.headers ?? {})) {
      if (value) headers.append(header, value);
      else headers.delete(header);
    }
    if (json !== undefined) headers.set("content-type", "application/json");
    const body = json === undefined ? request.body : JSON.stringify(json);
    return withDeadline(timing.request, isRepeatable ? signal : undefined, (ending) =>
      exchange(url, { method, headers, body, signal: ending }, maxBytes),
    );
  }

  function unreachable({ broke, code }: Break): ProviderError {
    if (signal.aborted) return closed();
    if (broke === "tls")
      return new ProviderError("tls", `The certificate of ${name} is not trusted (${code}).`);
    return unavailable(`${name} could not be reached (${code}). Try again later.`);
  }

  async function call(target: string, given: ServiceRequest = {}, redirects = 0): Promise<Answer> {
    const { method = "GET", isRepeatable = method === "GET", isAnonymous, accepts = [] } = given;
    const url = urlOf(target, given);
    const deadline = performance.now() + timing.longestWait;
    const retries = { throttled: 0, failed: 0, refused: 0 };
    for (;;) {
      const { answer, token } = await inTurn(async () => {
        await awaitLeave(deadline);
        const token = isAnonymous ? undefined : await credential.token();
        if (signal.aborted) throw closed();
        return { token, answer: await attempt(url, { ...given, method, isRepeatable }, token) };
      });
      if ("broke" in answer) {
        if (answer.broke !== "midway") throw unreachable(answer);
        if (!isRepeatable) throw inDoubt(answer.code);
        // A kept connection may have been closed at the far end just then.
        if (retries.failed++ === 0 && performance.now() < deadline) continue;
        throw unreachable(answer);
      }
      const { status, headers } = answer;
      if (isAway?.(answer)) throw unavailable(`${name} cannot open the mail account (${wordsOf(answer)}).`);
      const location = given.followsRedirects && REDIRECTS.includes(status) && headers.get("location");
      const next = location && redirects < MOST_REDIRECTS && URL.parse(location, url.href);
      if (next) {
        const onward = { ...given, query: {}, isAnonymous: isAnonymous || next.origin !== url.origin };
        return call(next.href, onward, redirects + 1);
      }
      if ((status >= 200 && status < 300) || accepts.includes(status)) return answer;
      if (status === 401 && token !== undefined) {
        credential.discard(token);
        if (retries.refused++ === 0) continue;
        throw new ProviderError(
          "sign_in",
          `${name} no longer accepts the sign-in. Repair it with: ${credential.repair}`,
        );
      }
      const isBusy = status === 429 || isThrottled?.(answer);
      if (!isBusy && status < 500) throw refused(`${name} refused (${wordsOf(answer)}).`);
      const count = isBusy ? retries.throttled++ : retries.failed++;
      const asked = retryAfter(answer);
      if (isBusy || asked !== undefined)
        throttledUntil = Math.max(
          throttledUntil,
          performance.now() + Math.min(asked ?? backOff(count, timing.firstRetry), timing.longestThrottle),
        );
      if (!isBusy && !isRepeatable) throw inDoubt(`HTTP ${status}`);
      if (count >= MOST_RETRIES[isBusy ? "throttled" : "failed"])
        throw unavailable(`${name} is not answering properly (${wordsOf(answer)}). Try again later.`);
      if (!isBusy && asked === undefined) await pause(backOff(count, timing.firstRetry), signal);
    }
  }

  function parse<Shape>({ bytes }: Answer): Shape {
    try {
      const value = JSON.parse(bytes.toString());
      if (typeof value === "object" && value !== null) return value;
    } catch {}
    throw unavailable(`${name} gave an answer that cannot be read. Try again later.`);
  }

  return {
    name,
    call: (target, request) => call(target, request),
    parse,
    json: async (target, request) => parse(await call(target, request)),
    signal,
    close: () => closing.abort(),
  };
}
