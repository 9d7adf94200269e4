// How a file is shown for approval, and held to it afterwards.
import { toHex } from "@agentmail/crypto";
import { nodePrimitives } from "@agentmail/crypto/node";
import { forbidden } from "@agentmail/protocol";
import type { GivenFile } from "@agentmail/reader";

export const sizeInWords = (bytes: number) => `${bytes.toLocaleString("en")} bytes`;

export const digestOf = ({ content }: GivenFile) => toHex(nodePrimitives.sha256(content));

/** The very bytes that are checked here are the ones to let out. */
export function requireUnchanged(file: GivenFile, sha256: string): GivenFile {
  if (digestOf(file) === sha256) return file;
  throw forbidden("The file has changed since the request was made, so nothing was done.");
}
