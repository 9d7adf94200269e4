import { join } from "node:path";
import { exchange, type Failures, open } from "@agentmail/client/http";
import { MailError } from "@agentmail/protocol";
import type { RelayAccess } from "./access.ts";
import { causeOf, wasDropped } from "./wake.ts";

const TIMEOUT_MS = 60_000;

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

const failuresAt = (access: RelayAccess, more?: Partial<Failures>): Failures => ({
  unanswered: (error) => unanswered(access, error),
  foreign: (status) =>
    new MailError(
      "UNAVAILABLE",
      `${access.url} answered with HTTP ${status}, and not as a relay does. Check AGENTMAIL_URL.`,
    ),
  ...more,
});

const headersOf = ({ credential }: RelayAccess) => ({ authorization: `Bearer ${credential}` });

/** A GET, or with a body a POST, unless the path has a method before it. The relay's refusal is thrown. */
export function request<Reply>(
  access: RelayAccess,
  path: string,
  json?: object,
  signal = AbortSignal.timeout(TIMEOUT_MS),
  refusal?: Failures["refusal"],
): Promise<Reply> {
  const [route, method = json ? "POST" : "GET"] = path.split(" ").reverse();
  return exchange(
    `${access.url}${route}`,
    { method, headers: headersOf(access), json, signal },
    failuresAt(access, { refusal }),
  );
}

/** A link names the relay's public address, which may not be the one that this machine reaches it by. */
const addressOf = ({ url }: RelayAccess, link: string) => `${url}${new URL(link).pathname}`;

export function uploadTo<Reply>(
  access: RelayAccess,
  link: string,
  size: number,
  body: AsyncIterable<Uint8Array>,
) {
  const brokeOff = (error: Error) =>
    new MailError(
      "UNAVAILABLE",
      `The upload to ${access.url} broke off (${causeOf(error)}), so nothing was sent. Try again.`,
    );
  return exchange<Reply>(
    addressOf(access, link),
    // With any other setting of `redirect`, fetch keeps a copy of the body.
    { method: "PUT", headers: { "content-length": String(size) }, body, duplex: "half", redirect: "error" },
    failuresAt(access, { unanswered: brokeOff }),
  );
}

export async function* downloadFrom(access: RelayAccess, link: string): AsyncGenerator<Uint8Array> {
  yield* chunksOf(
    await open(addressOf(access, link), {}, failuresAt(access)),
    "The download broke off, so nothing was saved. Try again; if it breaks again, the stored file may be damaged.",
  );
}

/** A long answer from a relay on this machine, as it comes. */
export async function requestStream(access: RelayAccess, path: string) {
  const { url } = access;
  const response = await open(`${url}${path}`, { headers: headersOf(access) }, failuresAt(access));
  return {
    headers: response.headers,
    chunks: chunksOf(
      response,
      `The relay at ${url} broke off its answer. Run agentmail doctor, and see its log.`,
    ),
  };
}

async function* chunksOf({ body }: Response, whenCut: string): AsyncGenerator<Uint8Array> {
  try {
    yield* body ?? [];
  } catch {
    throw new MailError("UNAVAILABLE", whenCut);
  }
}
