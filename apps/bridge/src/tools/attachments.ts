import { join, parse } from "node:path";
import { refuse } from "@agentmail/keystore/refuse";
import { findLines, fitBase64, fitFile, noticeFor, showPicture, wantsLines } from "@agentmail/mailbox";
import { faultCode, forbidden, LIMITS, MailError } from "@agentmail/protocol";
import { createFile, makeFolder } from "@agentmail/protocol/durable-file";
import sanitize from "sanitize-filename";
import type { MailAccount } from "../core/mail-account.ts";
import { openFile } from "../mail/open-file.ts";
import { bridgeCommand } from "../store/profile.ts";
import { readSetting } from "../store/settings.ts";
import { type Handler, messageFor, write } from "./call.ts";

const MOST_NAMESAKES = 1_000;
const PIECE_CHARACTERS = 4 * Math.ceil(LIMITS.outsidePictureBytes / 3);
const BY_SAVING = "Save it with save_attachment";

/** `text` has been guarded and masked. */
export function withContent<Described extends { withheld?: true; warnings?: string[] }>(
  { masked }: MailAccount,
  described: Described,
  { text, content }: { text: string | null; content: Uint8Array },
  offset: number,
) {
  if (described.withheld) return described;
  if (text !== null || !masked) return fitFile(described, text ?? content, offset);
  return {
    ...described,
    warnings: [...(described.warnings ?? []), "It has no text, and a masked account gives out no bytes."],
  };
}

export const readAttachment: Handler<"read_attachment"> = async (call, args) => {
  const { id, name, offset } = args;
  const { account, message } = messageFor(call, "read", id);
  const { file, shown } = await openFile(call.bridge, account, message, name);
  const { withheld, warnings, text } = shown;
  const described = {
    ...{ name: account.mask(file.name), content_type: file.contentType, size: file.size, withheld, warnings },
    trust: "external" as const,
    notice: noticeFor([{ trust: "external" }]),
  };
  const givesBytes = text === null && !account.masked;
  if (withheld || (text === null && !givesBytes))
    return withContent(account, described, { text, content: file.content }, offset);
  if (args.as === "image") {
    const read = () => (givesBytes ? file.content : new Uint8Array());
    const picture = { size: file.size, read, howToGet: BY_SAVING };
    const { image, ...facts } = await showPicture(picture);
    // The agent's mailbox puts the pieces together.
    const end = offset + PIECE_CHARACTERS;
    return {
      ...described,
      ...facts,
      image: image.slice(offset, end),
      next_offset: end < image.length ? end : undefined,
    };
  }
  if (args.as) throw refuse(`Outside mail has no links. ${BY_SAVING}.`);
  if (!wantsLines(args))
    return text === null
      ? fitBase64(described, file.content, offset, BY_SAVING)
      : fitFile(described, text, offset);
  // Only text that the guard has seen is searched.
  if (text === null) throw refuse(`The bridge finds no text in this file, so it has no lines. ${BY_SAVING}.`);
  return { ...(await findLines([Buffer.from(text)], args)), ...described };
};

/** A leading dot would make a file that tools read as their settings. */
const safeName = (name: string) =>
  sanitize(name, { replacement: "_" }).replace(/^[.\s-]+/, "") || "attachment";

/** Exclusive creation replaces no file, and follows no link. */
async function saveNew(folder: string, wanted: string, content: Uint8Array): Promise<string> {
  const { name, ext } = parse(safeName(wanted));
  await makeFolder(folder, 0o700);
  for (let number = 1; number <= MOST_NAMESAKES; number++) {
    const path = join(folder, number === 1 ? `${name}${ext}` : `${name} (${number})${ext}`);
    try {
      await createFile(path, content, 0o600);
      return path;
    } catch (error) {
      if (faultCode(error) !== "EEXIST") throw error;
    }
  }
  throw refuse(
    `The download folder has ${MOST_NAMESAKES} files of that name. Ask your user (write to human) to clear it.`,
  );
}

export const saveAttachment: Handler<"save_attachment"> = async (call, { message_id, name, account_id }) => {
  const { account, message } = messageFor(call, "organize", message_id, account_id);
  const folder = readSetting(call.bridge.db, "downloads");
  if (!folder)
    throw forbidden(
      `No download folder is set. Your user sets one with: ${bridgeCommand(call.bridge.folder, "downloads FOLDER")}`,
    );
  const { file, shown } = await openFile(call.bridge, account, message, name);
  if (shown.withheld) throw forbidden(shown.warnings.join(" "));
  const path = await write(call, account, { message: message_id, bytes: file.size }, () =>
    saveNew(folder, account.mask(file.name), file.content).catch((error) => {
      if (error instanceof MailError) throw error;
      throw new MailError(
        "UNAVAILABLE",
        `The download folder cannot be written (${faultCode(error)}). Tell your user (write to human).`,
      );
    }),
  );
  return { path, size: file.size };
};
