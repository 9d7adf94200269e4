// One request to a relay. The library, the command and the dashboard all go through here.
import { ERROR_CATALOGUE, type FormErrorBody, MailError, tooLargeForProxy } from "@agentmail/protocol";

/** How each program words what went wrong. */
export interface Failures {
  /** No answer came, or it broke off. */
  unanswered(cause: Error): MailError;
  /** Something other than a relay answered. */
  foreign(status: number): MailError;
  refusal?(reply: { error: FormErrorBody }): MailError;
}

export interface Outgoing extends Omit<RequestInit, "headers"> {
  headers?: Record<string, string>;
  /** In place of `body`. */
  json?: unknown;
  /** Default: the runtime's. */
  fetch?: typeof fetch;
}

/** A proxy may send JSON errors of its own. */
export function failureIn(reply: unknown, status: number, failures: Failures): MailError {
  const refused = reply as { error: FormErrorBody } | null | undefined;
  if (refused?.error && Object.hasOwn(ERROR_CATALOGUE, refused.error.code))
    return failures.refusal?.(refused) ?? MailError.from(refused.error);
  return status === 413 ? tooLargeForProxy() : failures.foreign(status);
}

const jsonOf = (response: Response, failures: Failures): Promise<unknown> =>
  response
    .json()
    .catch((error) => (error instanceof SyntaxError ? null : Promise.reject(failures.unanswered(error))));

/** Gives only a successful answer, with its body unread. A redirect is not followed, because the credential would go with it. */
export async function open(
  address: string,
  { json, fetch: send = fetch, ...init }: Outgoing,
  failures: Failures,
): Promise<Response> {
  const content = json !== undefined && {
    headers: { ...init.headers, "content-type": "application/json" },
    body: JSON.stringify(json),
  };
  const response = await send(address, { redirect: "manual", ...init, ...content }).catch((error) => {
    throw failures.unanswered(error);
  });
  if (response.ok) return response;
  throw failureIn(await jsonOf(response, failures), response.status, failures);
}

export async function exchange<Reply>(
  address: string,
  outgoing: Outgoing,
  failures: Failures,
): Promise<Reply> {
  const response = await open(address, outgoing, failures);
  const reply = await jsonOf(response, failures);
  if (reply) return reply as Reply;
  throw failures.foreign(response.status);
}

export function withQuery(path: string, query: Record<string, unknown>): string {
  const given = Object.entries(query).filter(([, value]) => value != null && value !== "");
  const search = new URLSearchParams(given.map(([name, value]): [string, string] => [name, String(value)]));
  return given.length > 0 ? `${path}?${search}` : path;
}
