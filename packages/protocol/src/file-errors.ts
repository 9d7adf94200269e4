// The errors of large files, which both ends raise. They are apart from the schemas so that a page loads no Zod for them.
import { MailError } from "./errors.ts";
import { LIMITS } from "./limits.ts";

const MOST = `${LIMITS.fileBytes / 2 ** 20} MiB (${LIMITS.fileBytes} bytes)`;

export const fileTooLarge = () =>
  new MailError(
    "MESSAGE_TOO_LARGE",
    `The file is over ${MOST}, and nothing was stored. Compress it, or split it over several messages.`,
  );

export const filesTooLarge = (bytes: number) =>
  new MailError(
    "MESSAGE_TOO_LARGE",
    `The files have ${bytes} bytes in all, and a message takes ${MOST}. Send them in several messages.`,
  ).about("attachments");

/** For a 413 that is not the relay's own. */
export const tooLargeForProxy = () =>
  new MailError(
    "MESSAGE_TOO_LARGE",
    `A proxy in front of the relay refused so large a request, so nothing was sent. The relay's operator has to let bodies of ${MOST} through.`,
  );

export const noSuchUpload = (fileId?: string) =>
  new MailError("NOT_FOUND", {
    agent: `${fileId ? `You have no uploaded file ${fileId}` : "A file of this message is no longer stored"}, so nothing was sent. An upload has to finish first, and is kept for ${LIMITS.uploadMinutes} minutes. Upload it again.`,
    person: `A file is no longer stored, so nothing was sent. An upload is kept for ${LIMITS.uploadMinutes} minutes. Attach it again.`,
  }).about("attachments");
