// Files and standard input that the user names. With no path, it is standard input.
import { createReadStream } from "node:fs";
import { refuse } from "@agentmail/keystore/refuse";
import { faultCode, orElse } from "@agentmail/protocol";
import { getBOMEncoding, TextDecoder } from "@exodus/bytes/encoding.js";
import { io } from "../process/io.ts";

const LARGEST_BYTES = 1024 * 1024;

export const describeSource = (path: string | undefined) =>
  path === undefined ? "Standard input" : `The file ${JSON.stringify(path)}`;

/** It stops soon after `limit` bytes, so a result that is longer than that is not whole. */
export async function readStart(path: string | undefined, limit: number): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let length = 0;
  try {
    for await (const chunk of path === undefined ? io.stdin : createReadStream(path)) {
      chunks.push(chunk);
      length += chunk.length;
      if (length > limit) break;
    }
  } catch (error) {
    throw refuse(`${describeSource(path)} cannot be read (${faultCode(error)}). Check the path.`);
  }
  return Buffer.concat(chunks);
}

/** A byte order mark overrules `encoding`, and nothing is guessed. Undefined if it is not such text. */
export function decodeText(bytes: Uint8Array, encoding = "utf-8"): string | undefined {
  return orElse(
    () => new TextDecoder(getBOMEncoding(bytes) ?? encoding, { fatal: true }).decode(bytes),
    undefined,
  );
}

export async function readSmall(path: string | undefined): Promise<Buffer> {
  const bytes = await readStart(path, LARGEST_BYTES);
  if (bytes.length <= LARGEST_BYTES) return bytes;
  throw refuse(`${describeSource(path)} is far too large for this. Check that it is the right one.`);
}

export async function readText(path: string | undefined): Promise<string> {
  const text = decodeText(await readSmall(path));
  if (text !== undefined && !text.includes("\0")) return text;
  throw refuse(`${describeSource(path)} is not text in UTF-8. Save it in that encoding.`);
}
