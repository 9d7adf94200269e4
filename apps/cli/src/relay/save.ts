// Saves an attachment. Nothing is written until all of it has come.
import { existsSync, statSync } from "node:fs";
import { join } from "node:path";
import { holdsKeys } from "@agentmail/keystore/profile";
import { refuse } from "@agentmail/keystore/refuse";
import { codeOf } from "@agentmail/keystore/text-file";
import { forbidden, MailError, type ToolResult } from "@agentmail/protocol";
import { createFile } from "@agentmail/protocol/durable-file";
import sanitize from "sanitize-filename";
import { withProgressBar } from "../terminal/progress.ts";
import type { RelayAccess } from "./access.ts";
import { callTool } from "./call-tool.ts";
import { downloadFrom } from "./request.ts";

type Page = ToolResult<"read_attachment">;

/** The sender chose the name: it gets no folder, and cannot become a dotfile or look like an option. */
function safeName(name: string): string {
  return sanitize(name, { replacement: "_" }).replace(/^[.\s-]/, "_") || "attachment";
}

/** A forward's files are stored with it, even those of outside mail. */
const isFromBridge = ({ trust, forwarded_from }: Page) =>
  trust === "external" && forwarded_from === undefined;

/** Of a file with text in it, a bridge gives only that text, cleaned and perhaps masked. */
function notTheFile({ withheld, text, warnings = [] }: Page): MailError {
  if (withheld || text === undefined) return forbidden(`Nothing was saved. ${warnings.join(" ")}`);
  return refuse(
    "The bridge gives the text of this attachment and not the file, so nothing was saved. The save_attachment tool saves the file, in the folder that agentmail bridge downloads sets.",
  );
}

const bytesOf = ({ text, base64 = "" }: Page) =>
  text === undefined ? Buffer.from(base64, "base64") : Buffer.from(text);

async function* piecesOf(
  access: RelayAccess,
  id: string,
  name: string,
  first: Page,
): AsyncGenerator<Uint8Array> {
  const { profile } = access;
  // A bridge gives only pages.
  if (first.next_offset === undefined || isFromBridge(first)) {
    yield bytesOf(first);
    for (let page = first; page.next_offset !== undefined; yield bytesOf(page))
      page = await callTool(access, "read_attachment", { id, name, offset: page.next_offset });
  } else if (profile && holdsKeys(profile)) {
    yield* await (await import("../local/files.ts")).readLocally(profile, id, name);
  } else {
    const { download_url = "" } = await callTool(access, "read_attachment", { id, name, as: "link" });
    yield* downloadFrom(access, download_url);
  }
}

const isTaken = (path: string) => refuse(`${path} exists, and was kept. Name another with --output.`);

export async function saveAttachment(access: RelayAccess, id: string, name: string, output = ".") {
  const first = await callTool(access, "read_attachment", { id, name });
  if (isFromBridge(first) && first.base64 === undefined) throw notTheFile(first);
  const isFolder = /[\\/]$/.test(output) || (existsSync(output) && statSync(output).isDirectory());
  const path = isFolder ? join(output, safeName(first.name)) : output;
  if (existsSync(path)) throw isTaken(path);

  const pieces: Uint8Array[] = [];
  await withProgressBar(first.name, first.size, async (advance) => {
    for await (const piece of piecesOf(access, id, name, first)) {
      pieces.push(piece);
      advance(piece.length);
    }
  });
  const content = Buffer.concat(pieces);
  if (content.length !== first.size) {
    throw new MailError(
      "UNAVAILABLE",
      `${content.length} of ${first.size} bytes came, so nothing was saved. Try again.`,
    );
  }
  await createFile(path, content).catch((error) => {
    if (codeOf(error) === "EEXIST") throw isTaken(path);
    throw refuse(`${path} cannot be written (${codeOf(error)}). Name another with --output.`);
  });
  return { name: first.name, content_type: first.content_type, size: first.size, path, notice: first.notice };
}
