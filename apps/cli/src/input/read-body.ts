import { refuse } from "@agentmail/keystore/refuse";
import { LIMITS, MailError, quote } from "@agentmail/protocol";
import { decodeText, describeSource, readStart } from "./read-input.ts";

/** UTF-16 takes up to twice the bytes, and its byte order mark two more. */
const LONGEST_INPUT = 2 * LIMITS.bodyBytes + 2;

/** The text of a file, or with no path of standard input. An encoding is never guessed. */
export async function readBody(path: string | undefined, encoding = "utf-8"): Promise<string> {
  const source = describeSource(path);
  const bytes = await readStart(path, LONGEST_INPUT);
  if (bytes.length > LONGEST_INPUT)
    throw new MailError(
      "MESSAGE_TOO_LARGE",
      `${source} is over a body's ${LIMITS.bodyBytes} bytes. Shorten it, or split it over several messages.`,
    );
  const text = decodeText(bytes, encoding);
  if (text !== undefined) return text;
  throw refuse(
    `${source} is not text in the encoding ${quote(encoding)}. Name the right one, as in --encoding windows-1252.`,
  );
}
