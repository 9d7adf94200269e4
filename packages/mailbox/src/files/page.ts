// One result's worth of a large file. Its offsets count bytes, so that a page needs only its own chunks.
import { fromUtf8, toBase64, toUtf8 } from "@agentmail/crypto";
import { MailError, orElse } from "@agentmail/protocol";
import { type OpenedFile, readWhole } from "../attachments.ts";
import { CONTENT_BYTES, fitText, jsonBytes } from "../fit.ts";
import { FIRST_PIECE, withBetterWay } from "../reading/views.ts";

const isInsideCharacter = (byte = 0) => (byte & 0xc0) === 0x80;

/** Whole characters only, and how many bytes it skipped to reach the first. */
function textOf(bytes: Uint8Array, isAtEnd: boolean) {
  let [start, end] = [0, bytes.length];
  while (isInsideCharacter(bytes[start])) start++;
  if (!isAtEnd)
    do end--;
    while (isInsideCharacter(bytes[end]));
  return orElse(() => ({ start, whole: fromUtf8(bytes.subarray(start, end)) }), undefined);
}

export async function fitLargeFile<File extends { size: number }>(
  described: File,
  file: OpenedFile,
  offset: number,
  howToGet: string,
) {
  if (offset > file.size) {
    throw new MailError(
      "VALIDATION_ERROR",
      `"offset" is ${offset}, and the attachment has ${file.size} bytes. Pass next_offset from the previous result.`,
    );
  }
  const room = CONTENT_BYTES - jsonBytes(described);
  const next = (taken: number) => (offset + taken < file.size ? offset + taken : undefined);
  const bytes = await readWhole(file, offset, offset + room);
  const decoded = file.text && textOf(bytes, next(bytes.length) === undefined);
  if (decoded) {
    const { text } = fitText(decoded.whole, 0, room);
    return { ...described, text, next_offset: next(decoded.start + toUtf8(text).length) };
  }
  // Whole groups of three, so that the pieces can be joined before they are decoded, or after.
  const fitting = (characters: number) => bytes.subarray(0, 3 * Math.floor(characters / 4));
  const isLongStart = offset === 0 && fitting(room).length < file.size;
  const piece = fitting(isLongStart ? FIRST_PIECE : room);
  const shown = isLongStart ? withBetterWay(described, bytes, howToGet) : described;
  return { ...shown, base64: toBase64(piece), next_offset: next(piece.length) };
}
