// Files for a message. Small ones travel inside it, and the others are uploaded first.
import { isUtf8 } from "node:buffer";
import { basename, extname } from "node:path";
import { holdsKeys } from "@agentmail/keystore/profile";
import { refuse } from "@agentmail/keystore/refuse";
import { LIMITS, MailError, nameKey, type UploadedFile } from "@agentmail/protocol";
import { lookup } from "mrmime";
import { readStart } from "../input/read-input.ts";
import { withProgressBar } from "../terminal/progress.ts";
import type { RelayAccess } from "./access.ts";
import { callTool } from "./call-tool.ts";
import { uploadTo } from "./request.ts";

const TYPESCRIPT = /^\.m?ts$/i;
const PIECE_BYTES = 64 * 1024;

interface ReadFile {
  name: string;
  content_type: string;
  bytes: Buffer;
}

/** The type decides whether an agent is shown text or base64. */
function contentTypeOf(name: string, bytes: Buffer): string {
  const isText = isUtf8(bytes) && !bytes.includes(0);
  // By its ending, TypeScript would be video.
  const listed = isText && TYPESCRIPT.test(extname(name)) ? undefined : lookup(name);
  return listed ?? (isText ? "text/plain" : "application/octet-stream");
}

/** All of them before any is sent, and whole, so that a log which is still growing goes as it was. */
async function readFiles(paths: readonly string[]): Promise<ReadFile[]> {
  if (paths.length > LIMITS.attachments)
    throw refuse(`A message takes ${LIMITS.attachments} files. Send fewer at a time.`);
  const files: ReadFile[] = [];
  let room: number = LIMITS.fileBytes;
  for (const path of paths) {
    const name = basename(path);
    if (files.some((other) => nameKey(other.name) === nameKey(name)))
      throw refuse(`Two files are named ${JSON.stringify(name)}. Rename one.`);
    const bytes = await readStart(path, room);
    room -= bytes.length;
    if (room < 0) {
      throw new MailError(
        "MESSAGE_TOO_LARGE",
        `With ${JSON.stringify(path)}, the attachments are over ${LIMITS.fileBytes / 2 ** 20} MiB. Compress them, or send less at a time.`,
      );
    }
    files.push({ name, content_type: contentTypeOf(name, bytes), bytes });
  }
  return files;
}

function upload(access: RelayAccess, { name, content_type, bytes }: ReadFile): Promise<UploadedFile> {
  return withProgressBar(name, bytes.length, async (advance) => {
    async function* pieces() {
      for (let at = 0; at < bytes.length; at += PIECE_BYTES) {
        const piece = bytes.subarray(at, at + PIECE_BYTES);
        yield piece;
        advance(piece.length);
      }
    }
    const { profile } = access;
    if (profile && holdsKeys(profile)) {
      const file = { name, contentType: content_type, size: bytes.length };
      return (await import("../local/files.ts")).uploadLocally(profile, file, pieces());
    }
    const { upload_url } = await callTool(access, "upload_file", { name, content_type });
    return (await uploadTo<{ result: UploadedFile }>(access, upload_url, bytes.length, pieces())).result;
  });
}

/** Hands `send` the `attachments` argument. An upload that it did not use would count against the quota for an hour. */
export async function withAttachments<Sent extends object>(
  access: RelayAccess,
  paths: readonly string[],
  send: (attachments: object[]) => Promise<Sent>,
): Promise<Sent> {
  const attachments: object[] = [];
  let unused: string[] = [];
  let room: number = LIMITS.attachmentBytes;
  try {
    for (const file of await readFiles(paths)) {
      const { bytes, ...described } = file;
      if (bytes.length <= room) {
        room -= bytes.length;
        // Always as base64, so that every byte arrives as it was.
        attachments.push({ ...described, base64: bytes.toString("base64") });
      } else {
        const { file_id } = await upload(access, file);
        unused.push(file_id);
        attachments.push({ file_id });
      }
    }
    const sent = await send(attachments);
    if (!("idempotent_replay" in sent && sent.idempotent_replay)) unused = [];
    return sent;
  } finally {
    for (const id of unused) await callTool(access, "delete_message", { id }).catch(() => {});
  }
}
