// The page and the keys' worker both reach the relay through here.
import {
  type FormErrorBody,
  MailError,
  PASSKEY_CHECK_FIELD,
  PASSKEY_CHECK_HEADER,
} from "@agentmail/protocol";

type Method = "GET" | "POST" | "PUT" | "PATCH" | "DELETE";

/** Long enough for a sleeping host to wake. */
const PATIENCE_MS = 60_000;

const unreachable = () =>
  new MailError(
    "UNAVAILABLE",
    "The relay does not answer. Check that it runs and that you are online, and try again.",
  );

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
export async function request<Reply>(method: Method, path: string, body?: unknown): Promise<Reply> {
  const response = await fetch(path, {
    method,
    headers: {
      ...(body !== undefined && { "content-type": "application/json" }),
      ...(method !== "GET" && passkeyCheck.proof && { [PASSKEY_CHECK_HEADER]: passkeyCheck.proof }),
    },
    body: body === undefined ? undefined : JSON.stringify(body),
    signal: AbortSignal.timeout(PATIENCE_MS),
  }).catch(() => null);
  const reply = (await response?.json().catch(() => null)) as (Reply & { error?: FormErrorBody }) | null;
  if (response?.ok && reply) return reply;
  throw reply?.error?.code ? MailError.from(reply.error) : unreachable();
}

/** Hears of refusals which may mean that the session has ended, or the account been suspended. */
export const doubts = new EventTarget();

export async function account<Reply>(method: Method, path: string, body?: unknown): Promise<Reply> {
  try {
    return await checkingPasskey(() => request<Reply>(method, `/v1/account${path}`, body));
  } catch (error) {
    if (codeOf(error) === "UNAUTHORIZED" || codeOf(error) === "FORBIDDEN")
      doubts.dispatchEvent(new Event("doubt"));
    throw error;
  }
}

export function withQuery(path: string, query: Record<string, string | number | boolean | null | undefined>) {
  const given = Object.entries(query).filter(([, value]) => value != null && value !== "");
  const search = new URLSearchParams(given.map(([name, value]) => [name, String(value)]));
  return given.length > 0 ? `${path}?${search}` : path;
}

export const agentPath = (handle: string, rest = "") => `/agents/${encodeURIComponent(handle)}${rest}`;

export const codeOf = (error: unknown) => (error instanceof MailError ? error.code : undefined);

/** The error's message, unless trying again may help. */
export const refusalIn = (error: Error | null) =>
  codeOf(error) === "UNAVAILABLE" ? undefined : error?.message;
