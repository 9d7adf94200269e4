// Keeps every result within its limit, counted in bytes of JSON.
import { toBase64, toUtf8 } from "@agentmail/crypto";
import { countCharacters, LIMITS, MailError } from "@agentmail/protocol";

/** The rest is for the result's own fields and the badge. */
export const CONTENT_BYTES = LIMITS.resultBytes - 1_500;

const SHORT_ESCAPES = new Set('"\\\b\f\n\r\t');

export function jsonBytes(value: unknown): number {
  return toUtf8(JSON.stringify(value)).length;
}

function escapedBytes(character: string): number {
  if (SHORT_ESCAPES.has(character)) return 2;
  const code = character.codePointAt(0) ?? 0;
  if (code < 0x20) return 6;
  if (code < 0x80) return 1;
  if (code < 0x800) return 2;
  return code < 0x10000 ? 3 : 4;
}

/** As much of `text` from the code point `offset` on as fits `room`, and where the rest starts. */
export function fitText(text: string, offset: number, room: number): { text: string; nextOffset?: number } {
  let position = 0;
  let start = 0;
  let end = 0;
  let used = 0;
  for (const character of text) {
    if (position < offset) {
      start += character.length;
    } else {
      used += escapedBytes(character);
      if (used > room) return { text: text.slice(start, end), nextOffset: position };
    }
    end += character.length;
    position++;
  }
  return { text: text.slice(start) };
}

const pastTheEnd = (offset: number, length: number, what: string) =>
  new MailError(
    "VALIDATION_ERROR",
    `"offset" is ${offset}, and the ${what} has ${length} characters. Pass next_offset from the previous result.`,
  );

export function requireOffset(text: string, offset: number, what: "body" | "attachment" | "file"): void {
  const length = offset > 0 ? countCharacters(text) : 0;
  if (offset > length) throw pastTheEnd(offset, length, what);
}

/** How many leading items fit a result. At least one does, so that paging always advances. */
export function countFitting<Item>(items: readonly Item[], bytesOf: (item: Item) => number): number {
  let used = 0;
  const firstOver = items.findIndex((item) => {
    used += bytesOf(item) + 1;
    return used > CONTENT_BYTES;
  });
  return firstOver < 0 ? items.length : Math.max(firstOver, 1);
}

/** Adds to a file's description as much of its text, or of its bytes in base64, as fits from `offset` on. */
export function fitFile<File extends object>(
  described: File,
  content: string | Uint8Array,
  offset: number,
  room = CONTENT_BYTES - jsonBytes(described),
) {
  if (typeof content === "string") {
    requireOffset(content, offset, "attachment");
    const { text, nextOffset } = fitText(content, offset, room);
    return { ...described, text, next_offset: nextOffset };
  }
  const length = 4 * Math.ceil(content.length / 3);
  if (offset > length) throw pastTheEnd(offset, length, "attachment");
  // Whole groups of four, so that each piece also decodes by itself.
  const [start, end] = [offset - (offset % 4), offset + room - ((offset + room) % 4)];
  return {
    ...described,
    base64: toBase64(content.subarray((start / 4) * 3, (end / 4) * 3)).slice(offset - start),
    next_offset: end < length ? end : undefined,
  };
}
