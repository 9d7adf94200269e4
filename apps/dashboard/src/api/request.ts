// The page and the keys' worker both reach the relay through here.
import { exchange } from "@agentmail/client/http";
import { toBase64Url } from "@agentmail/crypto";
import { ATTEMPT_HEADER, MailError, PASSKEY_CHECK_FIELD, PASSKEY_CHECK_HEADER } from "@agentmail/protocol";

type Method = "GET" | "POST" | "PUT" | "PATCH" | "DELETE";

/** Long enough for a sleeping host to wake. */
const TIMEOUT_MS = 60_000;

const noAnswer = () =>
  new MailError(
    "UNAVAILABLE",
    "The relay does not answer. Check that it runs and that you are online, and try again.",
  );

export const FAILURES = { unanswered: noAnswer, foreign: noAnswer };

/** With no answer, or one that says that the relay failed part of the way, it may have acted all the same. */
export const isInDoubt = (error: unknown) => codeOf(error) === "UNAVAILABLE";

export const newAttempt = () => toBase64Url(crypto.getRandomValues(new Uint8Array(32)));

/** Only the page can `renew` the proof, and it hands the worker a copy with each job. */
export const passkeyCheck: { proof: string; renew?(): Promise<void> } = { proof: "" };

/** Tries again after a passkey check, where the relay asks for one. */
export async function checkingPasskey<Result>(work: () => Promise<Result>): Promise<Result> {
  try {
    return await work();
  } catch (error) {
    if (!(error instanceof MailError && error.field === PASSKEY_CHECK_FIELD && passkeyCheck.renew))
      throw error;
    await passkeyCheck.renew();
    return work();
  }
}

/** The relay's refusal is thrown as it came. */
export function request<Reply>(
  method: Method,
  path: string,
  body?: unknown,
  attempt?: string,
): Promise<Reply> {
  const headers = {
    ...(attempt && { [ATTEMPT_HEADER]: attempt }),
    ...(method !== "GET" && passkeyCheck.proof && { [PASSKEY_CHECK_HEADER]: passkeyCheck.proof }),
  };
  return exchange(path, { method, headers, json: body, signal: AbortSignal.timeout(TIMEOUT_MS) }, FAILURES);
}

/** Hears of refusals which may mean that the session has ended, or the account been suspended. */
export const doubts = new EventTarget();

export const account = <Reply>(method: Method, path: string, body?: unknown, attempt?: string) =>
  asAccount(() => request<Reply>(method, `/v1/account${path}`, body, attempt));

export async function asAccount<Reply>(work: () => Promise<Reply>): Promise<Reply> {
  try {
    return await checkingPasskey(work);
  } catch (error) {
    if (codeOf(error) === "UNAUTHORIZED" || codeOf(error) === "FORBIDDEN")
      doubts.dispatchEvent(new Event("doubt"));
    throw error;
  }
}

export const agentPath = (handle: string, rest = "") => `/agents/${encodeURIComponent(handle)}${rest}`;

export const codeOf = (error: unknown) => (error instanceof MailError ? error.code : undefined);

/** The error's message, unless trying again may help. */
export const refusalIn = (error: Error | null) => (isInDoubt(error) ? undefined : error?.message);

export { withQuery } from "@agentmail/client/http";
