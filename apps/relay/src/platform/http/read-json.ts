import { JsonScanner, LIMITS, MailError, quote } from "@agentmail/protocol";
import { readBytes } from "./body.ts";

const utf8 = new TextDecoder("utf-8", { fatal: true });

// The parser's own message quotes the input, which may be mail.
const notJson = () =>
  new MailError(
    "VALIDATION_ERROR",
    `The request's body is not valid JSON in UTF-8, or is nested over ${LIMITS.requestDepth} deep. Check its quotes, commas and encoding, and send it again.`,
  );

const tooMany = (name: string | undefined) =>
  new MailError(
    "VALIDATION_ERROR",
    `${name === undefined ? "The body" : quote(name)} has too many entries: a whole request may have ${LIMITS.requestValues}. Give fewer at a time.`,
  );

/** `check` is given the whole body before it is parsed. */
export async function parseBody(request: Request, check?: (body: Uint8Array) => void): Promise<unknown> {
  const scanner = new JsonScanner();
  const body = await readBytes(request, (bytes) => {
    const fault = scanner.scan(bytes);
    if (fault) throw fault === "malformed" ? notJson() : tooMany(scanner.longestName(bytes));
  });
  check?.(body);
  try {
    const text = utf8.decode(body);
    return text.trim() === "" ? null : JSON.parse(text);
  } catch {
    throw notJson();
  }
}

const keptBodies = new WeakMap<Request, Promise<unknown>>();

/** The request's body, whatever its Content-Type says; null if it has none. */
export const readJson = (request: Request) => keptBodies.get(request) ?? parseBody(request);

/** For a guard that comes before the route, which can then still read the body. */
export function peekJson(request: Request): Promise<unknown> {
  const body = readJson(request);
  keptBodies.set(request, body);
  return body;
}
