import { MailError, type ShownMessage } from "@agentmail/protocol";
import { fileOf, readWhole } from "../attachments.ts";
import type { SoundMail } from "../inspect.ts";
import type { Mailbox } from "../mailbox.ts";
import { isPictureType, pictureTypeOf } from "./picture.ts";

type Listed = ShownMessage["attachments"][number];

const marked = (file: Listed, isPicture: boolean): Listed =>
  isPicture ? { ...file, read_as: "image" } : file;

/** The bytes of outside mail stay at the bridge, which looks at them when the picture is read. */
export const markOutsidePictures = (files: readonly Listed[]) =>
  files.map((file) => marked(file, isPictureType(file.content_type)));

/** By their bytes: senders often name no type, or a wrong one. */
export async function markPictures(mailbox: Mailbox, mail: SoundMail, files: readonly Listed[]) {
  const listed: Listed[] = [];
  for (const [position, file] of files.entries()) {
    const isText = mail.opened?.summary.attachments[position]?.text;
    const start = isText ? undefined : await startOf(mailbox, mail, file.name);
    listed.push(marked(file, start !== undefined && pictureTypeOf(start) !== undefined));
  }
  return listed;
}

/** A file that is gone or damaged must not hide its message. Reading the file reports that. */
async function startOf(mailbox: Mailbox, mail: SoundMail, name: string): Promise<Uint8Array | undefined> {
  try {
    return await readWhole(fileOf(mailbox, mail, name), 0, 64);
  } catch (error) {
    if (error instanceof MailError) return undefined;
    throw error;
  }
}
