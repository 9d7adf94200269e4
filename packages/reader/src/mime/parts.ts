// A message as a tree of parts, whose content stays encoded until it is asked for.

import { finished } from "node:stream/promises";
import { type MimeNode, Splitter, type SplitterChunk } from "@zone-eu/mailsplit";
import libmime from "libmime";
import { asBuffer } from "../bytes.ts";
import { Findings } from "../findings.ts";
import { READING_LIMITS } from "../limits.ts";
import { WARNINGS } from "../warnings.ts";
import { decodeWords } from "./encoded-words.ts";
import { asOnTheWire, readFields, valuesOf } from "./fields.ts";

export interface Part {
  node: MimeNode;
  type: string;
  children: Part[];
  /** Of a multipart: all that lies around its children. */
  chunks: Buffer[];
  /** Plain text that a mailing list has put behind base64. */
  footer?: Buffer;
  /** Of a part that S/MIME has wrapped with its signature: what was signed. */
  signed?: Part;
}

const SLICE_BYTES = 65_536;
const SMALL_BYTES = 512 * 1024;
const DEEPEST_SIGNATURE = 2;
const LONGEST_FOOTER = 8_192;
/** A file that is signed by itself, such as contract.pdf.p7m, has no such header. */
const MIME_ENTITY = /^(?:[!-9;-~]+:.*\r?\n(?:[ \t].*\r?\n)*){0,50}content-type:/i;
/** After base64: a rule, or a line of words. */
const FOOTER =
  /(?<=[\w+/=])(?:\r?\n){1,20}(?:[-_*~]{2}|.{0,80}[:\x80-\xff]|\S{1,40} \S{1,40} \S|(?<=\n\r?\n)\S{0,80}[ :.])/;

function typeOf(node: MimeNode): string {
  const isDigested = node.parentNode && node.parentNode.multipart === "digest";
  if (isDigested && node.headers && !node.headers.hasHeader("content-type")) return "message/rfc822";
  // RFC 2045 5.2: a type that makes no sense means plain text.
  return /^[\w.+-]+\/[\w.+-]+/.exec(node.contentType || "")?.[0] ?? "text/plain";
}

/** Neighbouring slices of the message become one, so that a large part is never copied to be joined. */
function append(chunks: Buffer[], next: Buffer): void {
  const last = chunks.at(-1);
  if (last?.buffer !== next.buffer || last.byteOffset + last.length !== next.byteOffset) chunks.push(next);
  else chunks[chunks.length - 1] = Buffer.from(last.buffer, last.byteOffset, last.length + next.length);
}

/** Decoded along with the rest, it would turn into noise, and take the last letters with it. */
function splitFooter(part: Part): void {
  const last = part.chunks.at(-1);
  if (!last || part.node.multipart) return;
  const from = Math.max(last.length - LONGEST_FOOTER, 0);
  const found = FOOTER.exec(last.toString("latin1", from));
  if (!found) return;
  part.footer = last.subarray(from + found.index);
  part.chunks[part.chunks.length - 1] = last.subarray(0, from + found.index);
}

/** Gives what it has when the message has too many parts, or too long a header. */
export async function splitParts(message: Buffer, findings: Findings, depth = 0): Promise<Part | undefined> {
  const parts = new Map<MimeNode, Part>();
  const splitter = new Splitter({ ignoreEmbedded: true, maxChildNodes: READING_LIMITS.parts });
  splitter.on("data", (chunk: SplitterChunk) => {
    if (chunk.type !== "node") {
      const part = parts.get(chunk.node);
      if (part && (chunk.type === "body" || part.node.multipart)) append(part.chunks, chunk.value);
      return;
    }
    const part: Part = { node: chunk, type: typeOf(chunk), children: [], chunks: [] };
    parts.set(chunk, part);
    if (chunk.parentNode) parts.get(chunk.parentNode)?.children.push(part);
  });
  splitter.end(message);
  await finished(splitter).catch(() => findings.warn(WARNINGS.cut));
  for (const part of parts.values()) if (part.node.encoding === "base64") splitFooter(part);
  // One at each level, so that the limit on parts cannot be multiplied.
  const wrapped =
    depth < DEEPEST_SIGNATURE && [...parts.values()].find(({ type }) => type.endsWith("pkcs7-mime"));
  const content = wrapped && (await import("./signed-data.ts")).signedContentOf(await contentOf(wrapped));
  if (content && MIME_ENTITY.test(asBuffer(content).toString("latin1", 0, LONGEST_FOOTER)))
    wrapped.signed = await splitParts(asOnTheWire(content, findings), findings, depth + 1);
  return parts.values().next().value;
}

async function decodeInto({ node, chunks }: Part, take: (piece: Buffer) => void): Promise<void> {
  if (node.encoding !== "base64" && node.encoding !== "quoted-printable") return chunks.forEach(take);
  const [whole] = chunks;
  if (node.encoding === "base64" && whole && chunks.length === 1 && whole.length <= SMALL_BYTES) {
    // Several times faster than the stream. Some senders pad in the middle, where Node would stop.
    for (const run of whole.toString("latin1").split("=")) if (run.trim()) take(Buffer.from(run, "base64"));
    return;
  }
  const decoder = node.getDecoder().on("data", take);
  // In slices, so that no string of the whole part is ever made.
  for (const chunk of chunks) {
    for (let at = 0; at < chunk.length; at += SLICE_BYTES)
      decoder.write(chunk.subarray(at, at + SLICE_BYTES));
  }
  await finished(decoder.end());
}

export async function contentOf(part: Part): Promise<Buffer> {
  const pieces: Buffer[] = [];
  await decodeInto(part, (piece) => pieces.push(piece));
  return (pieces.length === 1 && pieces[0]) || Buffer.concat(pieces);
}

export async function sizeOf(part: Part): Promise<number> {
  let size = 0;
  await decodeInto(part, (piece) => {
    size += piece.length;
  });
  return size;
}

export const headerOf = ({ node }: Part, name: string) =>
  valuesOf(readFields(node.getHeaders(), new Findings()), name)[0] ?? "";

export const parametersOf = (part: Part, header: string) =>
  libmime.parseHeaderValue(headerOf(part, header)).params;

/** Read afresh, because the splitter knows no raw bytes but UTF-8 and Latin-1. */
export function declaredNameOf(part: Part, findings: Findings): string {
  if (!part.node.filename) return "";
  const name = parametersOf(part, "content-disposition").filename || parametersOf(part, "content-type").name;
  return decodeWords(name || part.node.filename, findings);
}
