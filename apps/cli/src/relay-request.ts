import { join } from "node:path";
import { type ErrorBody, MailError } from "@agentmail/protocol";
import type { RelayAccess } from "./relay-client.ts";
import { causeOf, wasDropped } from "./wake.ts";

const PATIENCE_MS = 60_000;

function unanswered({ url, profile }: RelayAccess, error: Error): MailError {
  if (wasDropped(error)) {
    return new MailError(
      "UNAVAILABLE",
      `The answer from ${url} was lost, so the command may or may not have taken effect. Check before repeating it; a send with --idempotency-key is safe to repeat.`,
    );
  }
  const otherwise = profile
    ? `correct the url in ${join(profile.folder, "credentials.json")}`
    : "set AGENTMAIL_URL to its address";
  return new MailError(
    "UNAVAILABLE",
    `No relay answers at ${url} (${causeOf(error)}). Start it with agentmail serve, or ${otherwise}.`,
  );
}

/** A GET, or with a body a POST. The relay's refusal is thrown. */
export async function request<Reply>(
  access: RelayAccess,
  path: string,
  body?: object,
  signal = AbortSignal.timeout(PATIENCE_MS),
  refusal = ({ error }: { error: ErrorBody }) => MailError.from(error),
): Promise<Reply> {
  const fail = (error: Error): never => {
    throw unanswered(access, error);
  };
  const response = await fetch(`${access.url}${path}`, {
    method: body ? "POST" : "GET",
    headers: { authorization: `Bearer ${access.credential}`, "content-type": "application/json" },
    body: body && JSON.stringify(body),
    redirect: "manual",
    signal,
  }).catch(fail);
  const reply = (await response
    .json()
    .catch((error) => (error instanceof SyntaxError ? null : fail(error)))) as
    | (Reply & { error?: Partial<ErrorBody> })
    | null;
  if (response.ok && reply) return reply;
  const { code, message, retry_after = null } = reply?.error ?? {};
  if (code && message) throw refusal({ ...reply, error: { code, message, retry_after } });
  throw new MailError(
    "UNAVAILABLE",
    `${access.url} answered with HTTP ${response.status}, and not as a relay does. Check AGENTMAIL_URL.`,
  );
}

/** A long answer from a relay on this machine, as it comes. */
export async function requestStream(access: RelayAccess, path: string) {
  const { url, credential } = access;
  const response = await fetch(`${url}${path}`, { headers: { authorization: `Bearer ${credential}` } }).catch(
    (error) => {
      throw unanswered(access, error);
    },
  );
  if (!response.ok || !response.body)
    throw MailError.from(((await response.json()) as { error: ErrorBody }).error);
  return { headers: response.headers, chunks: chunksOf(response.body, url) };
}

async function* chunksOf(body: AsyncIterable<Uint8Array>, url: string): AsyncGenerator<Uint8Array> {
  try {
    yield* body;
  } catch {
    throw new MailError(
      "UNAVAILABLE",
      `The relay at ${url} broke off its answer. Run agentmail doctor, and see its log.`,
    );
  }
}
