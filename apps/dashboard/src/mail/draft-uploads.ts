// A draft's files as `attachments`. Small ones travel inside the message, and the others are uploaded first.
import { toBase64 } from "@agentmail/crypto";
import { LIMITS, MailError } from "@agentmail/protocol";
import { createStore } from "../api/index.ts";
import type { DraftFile } from "./draft-files.ts";
import type { Webmail } from "./webmail.ts";

/** So that a mistyped address does not cost a second upload. */
const fileIds = new WeakMap<DraftFile, string>();
/** How many bytes have gone of each file that is being uploaded. */
export const uploadProgress = createStore<ReadonlyMap<DraftFile, number>>(new Map());

function setProgress(file: DraftFile, bytes: number | undefined): void {
  const next = new Map(uploadProgress.get());
  if (bytes === undefined) next.delete(file);
  else next.set(file, bytes);
  uploadProgress.set(next);
}

async function upload(webmail: Webmail, file: DraftFile): Promise<string> {
  setProgress(file, 0);
  const uploading = webmail.upload(file, (bytes) => setProgress(file, bytes));
  const { file_id } = await uploading.finally(() => setProgress(file, undefined));
  fileIds.set(file, file_id);
  return file_id;
}

async function attachmentsOf(webmail: Webmail, files: readonly DraftFile[]): Promise<object[]> {
  const attachments = [];
  let room: number = LIMITS.attachmentBytes;
  for (const file of files) {
    if (file.size <= room) {
      room -= file.size;
      // Always as base64, so that every byte arrives as it was.
      attachments.push({ name: file.name, content_type: file.type, base64: toBase64(file.bytes) });
    } else attachments.push({ file_id: fileIds.get(file) ?? (await upload(webmail, file)) });
  }
  return attachments;
}

export const isUploadGone = (error: unknown) =>
  error instanceof MailError && error.code === "NOT_FOUND" && error.field === "attachments";

export async function sendWithFiles(webmail: Webmail, message: object, files: readonly DraftFile[]) {
  const send = async () =>
    webmail.call("send_message", { ...message, attachments: await attachmentsOf(webmail, files) });
  return send().catch((error) => {
    // The relay keeps an upload for an hour, and a draft may be older.
    if (!isUploadGone(error)) throw error;
    for (const file of files) fileIds.delete(file);
    return send();
  });
}
