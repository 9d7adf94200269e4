// Bytes to text, for senders who declare no character set, or the wrong one.
import { isAscii, isUtf8 } from "node:buffer";
import { getBOMEncoding, normalizeEncoding, TextDecoder } from "@exodus/bytes/encoding.js";
import { analyse } from "chardet";
import iconv from "iconv-lite";
import { asBuffer } from "../bytes.ts";
import type { Findings } from "./findings.ts";
import { WARNINGS } from "./warnings.ts";

const SAMPLE_BYTES = 16 * 1024;
const REPLACEMENT = "\ufffd";
const MULTI_BYTE = /^(?:gbk|gb18030|big5|euc-..|shift_jis)$/;
const SAYS_NOTHING = /^(?:(?:us-?)?ascii|ansi_x3\.4-1968|binary|base64|hex|)$/;
const ESCAPE = "\x1b";

const decodeAs = (encoding: string, bytes: Uint8Array) => new TextDecoder(encoding).decode(bytes);
const count = (text: string, pattern: RegExp) => text.match(pattern)?.length ?? 0;

/** UTF-16 without a byte order mark shows in its zero bytes, which fall on one side. */
export function utf16Of(bytes: Uint8Array): string | null {
  const marked = getBOMEncoding(bytes);
  if (marked) return marked === "utf-8" ? null : marked;
  const sample = bytes.subarray(0, 512);
  if (!sample.includes(0)) return null;
  const zerosAt = (side: number) => sample.filter((byte, at) => byte === 0 && at % 2 === side).length;
  const [even, odd] = [zerosAt(0), zerosAt(1)];
  if (Math.max(even, odd) < Math.max(2, sample.length / 5) || Math.min(even, odd) > sample.length / 20)
    return null;
  return odd > even ? "utf-16le" : "utf-16be";
}

function guess(bytes: Buffer, findings: Findings): string {
  const start = Math.max(0, bytes.findIndex((byte) => byte > 0x7f) - 256);
  const sample = bytes.subarray(start, start + SAMPLE_BYTES);
  const asUtf8 = sample.toString();
  // UTF-8 that was cut short, or that a gateway added a footer to.
  if (
    count(asUtf8, /[^\0-\x7f\ufffd]/g) >= 2 * count(asUtf8, /\ufffd(?!$)/g) &&
    /[^\0-\x7f\ufffd]/.test(asUtf8)
  ) {
    return bytes.toString();
  }
  // Western text has its accents one or two at a time, and too few of them for statistics.
  const letters = sample.toString("latin1");
  const inRuns = letters.match(/(?:[\x80-\xff][@-~]?){4,}/g)?.join("") ?? "";
  if (count(inRuns, /[\x80-\xff]/g) * 2 <= count(letters, /[\x80-\xff]/g))
    return decodeAs("windows-1252", bytes);
  findings.warn(WARNINGS.guessedCharset);
  const likeliest = analyse(Buffer.from(letters.replace(/[\0-\x7f]{12,}/g, " "), "latin1"))
    .map(({ name }) => normalizeEncoding(name))
    .find((name) => name && !/^utf|^replacement/.test(name));
  return decodeAs(likeliest ?? "windows-1252", bytes);
}

function decode(bytes: Buffer, label: string, findings: Findings): string {
  const marked = getBOMEncoding(bytes) ?? utf16Of(bytes);
  if (marked) return decodeAs(marked, bytes);
  const declared = SAYS_NOTHING.test(label) ? null : normalizeEncoding(label);
  if (declared?.startsWith("utf-16") && (bytes.includes(0) || !isUtf8(bytes) || label !== "utf-16")) {
    return decodeAs(declared, bytes);
  }
  if (isAscii(bytes)) {
    const text = bytes.toString("latin1");
    if (/utf-?7$/.test(label)) return iconv.decode(bytes, "utf-7");
    if (!["$B", "$@", "(I"].some((shift) => text.includes(ESCAPE + shift))) return text;
    // Joined encoded words shift out and straight back in, which the WHATWG decoder takes for an error.
    return decodeAs("iso-2022-jp", Buffer.from(text.replaceAll(`${ESCAPE}(B${ESCAPE}`, ESCAPE), "latin1"));
  }
  // Text in a one-byte set is all but never valid UTF-8 by chance; a few Chinese characters can be.
  if (isUtf8(bytes)) {
    const asDeclared =
      declared && MULTI_BYTE.test(declared) && bytes.length < 12 && decodeAs(declared, bytes);
    return asDeclared && !asDeclared.includes(REPLACEMENT) ? asDeclared : bytes.toString();
  }
  if (declared && !/^(?:utf-8|replacement|iso-2022-jp|x-user-defined)$/.test(declared))
    return decodeAs(declared, bytes);
  // Names that browsers don't know: cp932, cp949, the DOS code pages.
  if (!declared && !SAYS_NOTHING.test(label) && iconv.encodingExists(label))
    return iconv.decode(bytes, label);
  return guess(bytes, findings);
}

export function decodeText(bytes: Uint8Array, charset: string | undefined, findings: Findings): string {
  const text = decode(asBuffer(bytes), charset?.replace(/["'\s]/g, "").toLowerCase() ?? "", findings);
  if (text.includes(REPLACEMENT)) findings.warn(WARNINGS.undecodable);
  return text;
}
