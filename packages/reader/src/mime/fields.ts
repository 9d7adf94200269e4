// A header block as a list of fields.
import { asBuffer } from "../bytes.ts";
import { decodeText, isUtf16 } from "../charset.ts";
import type { Findings } from "../findings.ts";
import { READING_LIMITS } from "../limits.ts";
import { WARNINGS } from "../warnings.ts";

/** Unfolded, with raw bytes decoded, but with its encoded words as they came. */
export interface Field {
  name: string;
  value: string;
}

const [LF, CR] = [0x0a, 0x0d];
const FIELD_START = /^([!-9;-~]+)[ \t]*:/;

function withLineFeeds(bytes: Buffer): Buffer {
  const repaired = Buffer.allocUnsafe(bytes.length);
  let length = 0;
  for (let at = 0; at < bytes.length; at++) {
    const byte = bytes[at] ?? 0;
    const leadsToLineFeed = bytes[at + 1] === LF || (bytes[at + 1] === CR && bytes[at + 2] === LF);
    if (byte !== CR || !leadsToLineFeed) repaired[length++] = byte === CR ? LF : byte;
  }
  return repaired.subarray(0, length);
}

/** Undoes what saving as a file does to a message: a byte order mark, UTF-16, an mbox line, odd line ends. */
export function asOnTheWire(raw: Uint8Array, findings: Findings): Buffer {
  if (raw.length > READING_LIMITS.messageBytes) findings.warn(WARNINGS.cut);
  let bytes = asBuffer(raw).subarray(0, READING_LIMITS.messageBytes);
  if (isUtf16(bytes)) bytes = Buffer.from(decodeText(bytes, undefined, findings));
  const start = bytes.toString("latin1", 0, 2_000);
  const firstBreak = /\r\r\n|\r?\n/.exec(start)?.[0] ?? /\r/.exec(start)?.[0] ?? "\n";
  if (firstBreak !== "\n" && firstBreak !== "\r\n") bytes = withLineFeeds(bytes);
  const lead = /^(?:\xef\xbb\xbf)?(?:\s*(?=[!-9;-~]+:|From ))?(?:>?From (?![ \t]*:)[^\r\n]*(?:\r\n?|\n))?/;
  bytes = bytes.subarray(lead.exec(start)?.[0].length);
  // Text with no header at all is a body.
  return FIELD_START.test(bytes.toString("latin1", 0, 200)) ? bytes : Buffer.concat([Buffer.of(LF), bytes]);
}

function headerBlock(bytes: Buffer, findings: Findings): string {
  const start = bytes.subarray(0, READING_LIMITS.headerBytes);
  if (start[0] === LF || start[0] === CR) return "";
  const ends = [start.indexOf("\n\r\n"), start.indexOf("\n\n")].filter((at) => at >= 0);
  if (ends.length === 0 && bytes.length > start.length) findings.warn(WARNINGS.cut);
  return start.toString("latin1", 0, Math.min(start.length, ...ends));
}

const linesOf = (block: string) => block.split(/\n(?![ \t])/);

/** Whether `readFields` passes over a line that is no field. */
export const hasStrayLine = (bytes: Buffer, findings: Findings) =>
  linesOf(headerBlock(bytes, findings)).some((line) => line !== "" && !FIELD_START.test(line));

/** `bytes` may go on into the body. */
export function readFields(bytes: Buffer, findings: Findings): Field[] {
  const block = headerBlock(bytes, findings);
  // Raw bytes in a header are most likely in the body's character set.
  const charset = /charset="?([\w.:-]+)/i.exec(block)?.[1]?.replace(/^.*utf-?(?:7|16).*$/i, "");
  return linesOf(block).flatMap((line) => {
    const [prefix, name] = FIELD_START.exec(line) ?? [];
    if (!prefix || !name) return [];
    const value = line.slice(prefix.length).replace(/\r?\n/g, "");
    const text = /[^\t\r -~]/.test(value)
      ? decodeText(Buffer.from(value, "latin1"), charset, findings)
      : value;
    return { name: name.toLowerCase(), value: text.trim() };
  });
}

export const valuesOf = (fields: Field[], name: string) =>
  fields.filter((field) => field.name === name).map((field) => field.value);
