// Bytes to text: in the declared character set, or else in the one that chardet finds likeliest.
import { isAscii, isUtf8 } from "node:buffer";
import { getBOMEncoding, legacyHookDecode, normalizeEncoding } from "@exodus/bytes/encoding.js";
import { analyse } from "chardet";
import { asBuffer } from "./bytes.ts";
import type { Findings } from "./findings.ts";
import { WARNINGS } from "./warnings.ts";

const SAMPLE_BYTES = 16 * 1024;
/** In a price list, chardet cannot tell these from Windows-1252, and would read "£3" as "Ł3". */
const OTHER_LATIN = /^(?:ISO-8859-[29]|windows-125[0478])$/;
/** What chardet gives a character set that is merely possible. */
const NO_EVIDENCE = 10;

export const isUtf16 = (bytes: Uint8Array) => !!getBOMEncoding(bytes)?.startsWith("utf-16");

function encodingOf(bytes: Buffer, label: string, findings: Findings): string {
  // Other text is all but never valid UTF-8 by chance, whatever its label says.
  if (getBOMEncoding(bytes) || (isUtf8(bytes) && !isAscii(bytes))) return "utf-8";
  // Senders write "us-ascii" over anything.
  const named = /ascii/i.test(label) ? "" : label;
  const declared = normalizeEncoding(named);
  if (declared) return declared;
  // ISO-2022-JP is all ASCII, and begins with this escape.
  if (!named && isAscii(bytes) && !bytes.includes("\x1b$")) return "utf-8";
  findings.warn(WARNINGS.guessedCharset);
  const start = Math.max(0, bytes.findIndex((byte) => byte > 0x7f) - 256);
  const likeliest = analyse(bytes.subarray(start, start + SAMPLE_BYTES)).find(
    ({ name, confidence }) => confidence > NO_EVIDENCE && !OTHER_LATIN.test(name),
  );
  return normalizeEncoding(likeliest?.name ?? "") ?? "windows-1252";
}

export function warnOfLosses(text: string, findings: Findings): string {
  if (text.includes("\ufffd")) findings.warn(WARNINGS.undecodable);
  return text;
}

/** A byte order mark overrules any character set. */
export const decodeText = (bytes: Uint8Array, charset: string | undefined, findings: Findings) =>
  warnOfLosses(legacyHookDecode(bytes, encodingOf(asBuffer(bytes), charset ?? "", findings)), findings);
