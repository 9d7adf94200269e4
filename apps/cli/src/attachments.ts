import { isUtf8 } from "node:buffer";
import { createReadStream, existsSync, statSync } from "node:fs";
import { basename, extname, join } from "node:path";
import { buffer } from "node:stream/consumers";
import { refuse } from "@agentmail/keystore/refuse";
import { codeOf } from "@agentmail/keystore/text-file";
import { LIMITS, MailError, type ToolResult } from "@agentmail/protocol";
import { createFile } from "@agentmail/protocol/durable-file";
import { lookup } from "mrmime";
import sanitize from "sanitize-filename";
import { callTool } from "./call-tool.ts";
import type { RelayAccess } from "./relay-client.ts";

const TYPESCRIPT = /^\.m?ts$/i;

/** The type decides whether an agent is shown text or base64. */
function contentTypeOf(name: string, bytes: Buffer): string {
  const isText = isUtf8(bytes) && !bytes.includes(0);
  // By its ending, TypeScript would be video.
  const listed = isText && TYPESCRIPT.test(extname(name)) ? undefined : lookup(name);
  return listed ?? (isText ? "text/plain" : "application/octet-stream");
}

/** Always as base64, so that every byte arrives as it was. */
export async function readAttachments(paths: readonly string[]) {
  const attachments = [];
  let room: number = LIMITS.attachmentBytes;
  for (const path of paths) {
    // One byte past the limit is enough to refuse it.
    const bytes = await buffer(createReadStream(path, { end: room })).catch((error) => {
      throw refuse(`The file ${JSON.stringify(path)} cannot be read (${codeOf(error)}). Check the path.`);
    });
    room -= bytes.length;
    if (room < 0) {
      throw new MailError(
        "MESSAGE_TOO_LARGE",
        `With ${JSON.stringify(path)}, the attachments are over ${LIMITS.attachmentBytes} bytes. Send less at a time.`,
      );
    }
    const name = basename(path);
    attachments.push({ name, content_type: contentTypeOf(name, bytes), base64: bytes.toString("base64") });
  }
  return attachments;
}

/** The sender chose the name: it gets no folder, and cannot become a dotfile or look like an option. */
function safeName(name: string): string {
  return sanitize(name, { replacement: "_" }).replace(/^[.\s-]/, "_") || "attachment";
}

/** Of a file with text in it, a bridge gives only that text, cleaned and perhaps masked. */
function notTheFile({ withheld, text, warnings = [] }: ToolResult<"read_attachment">): MailError {
  if (withheld || text === undefined)
    return new MailError("FORBIDDEN", `Nothing was saved. ${warnings.join(" ")}`);
  return refuse(
    "The bridge gives the text of this attachment and not the file, so nothing was saved. The save_attachment tool saves the file, in the folder that agentmail bridge downloads sets.",
  );
}

export async function saveAttachment(access: RelayAccess, id: string, name: string, output = ".") {
  const first = await callTool(access, "read_attachment", { id, name });
  if (first.trust === "external" && first.base64 === undefined) throw notTheFile(first);
  let whole = first.text ?? first.base64 ?? "";
  for (let offset = first.next_offset; offset !== undefined; ) {
    const more = await callTool(access, "read_attachment", { id, name, offset });
    whole += more.text ?? more.base64;
    offset = more.next_offset;
  }
  const isFolder = /[\\/]$/.test(output) || (existsSync(output) && statSync(output).isDirectory());
  const path = isFolder ? join(output, safeName(first.name)) : output;
  try {
    await createFile(path, Buffer.from(whole, first.text === undefined ? "base64" : "utf8"));
  } catch (error) {
    if (codeOf(error) === "EEXIST") throw refuse(`${path} exists, and was kept. Name another with --output.`);
    throw refuse(`${path} cannot be written (${codeOf(error)}). Name another with --output.`);
  }
  return { name: first.name, content_type: first.content_type, size: first.size, path, notice: first.notice };
}
