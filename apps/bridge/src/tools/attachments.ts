import { join, parse } from "node:path";
import { refuse } from "@agentmail/keystore/refuse";
import { fitFile, noSuchAttachment, noticeFor } from "@agentmail/mailbox";
import { faultCode, MailError, nameKey } from "@agentmail/protocol";
import { createFile, makeFolder } from "@agentmail/protocol/durable-file";
import sanitize from "sanitize-filename";
import type { MailAccount } from "../accounts/mail-account.ts";
import type { Bridge } from "../bridge.ts";
import { loadMail } from "../mail/fetch.ts";
import { locate } from "../mail/locate.ts";
import { screenFile, screenMail } from "../mail/screen.ts";
import { bridgeCommand } from "../profile.ts";
import type { KnownMessage } from "../store/messages.ts";
import { readSetting } from "../store/settings.ts";
import { type Handler, messageFor, write } from "./call.ts";

const MOST_NAMESAKES = 1_000;

export async function openFile(bridge: Bridge, account: MailAccount, message: KnownMessage, name: string) {
  const { raw, mail } = await loadMail(bridge, account, await locate(bridge.db, account, message));
  const { withheld, warnings } = await screenMail(bridge, account, message, mail);
  if (withheld) throw new MailError("FORBIDDEN", warnings.join(" "));
  const listed = mail.attachments.find((file) => nameKey(account.mask(file.name)) === nameKey(name));
  const file = listed && (await bridge.reader.attachment(raw, listed.name));
  if (!file) throw noSuchAttachment(name);
  return {
    file,
    mail,
    shown: await screenFile(bridge, account, message, file.name, await bridge.reader.text(file)),
  };
}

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

export const readAttachment: Handler<"read_attachment"> = async (call, { id, name, offset }) => {
  const { account, message } = messageFor(call, "read", id);
  const { file, shown } = await openFile(call.bridge, account, message, name);
  const { withheld, warnings, text } = shown;
  const described = {
    ...{ name: account.mask(file.name), content_type: file.contentType, size: file.size, withheld, warnings },
    trust: "external" as const,
    notice: noticeFor([{ trust: "external" }]),
  };
  return withContent(account, described, { text, content: file.content }, offset);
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
  throw refuse(`The download folder has ${MOST_NAMESAKES} files of that name. Ask your user to clear it.`);
}

export const saveAttachment: Handler<"save_attachment"> = async (call, { message_id, name, account_id }) => {
  const { account, message } = messageFor(call, "organize", message_id, account_id);
  const folder = readSetting(call.bridge.db, "downloads");
  if (!folder)
    throw new MailError(
      "FORBIDDEN",
      `No download folder is set. Your user sets one with: ${bridgeCommand(call.bridge.folder, "downloads FOLDER")}`,
    );
  const { file, shown } = await openFile(call.bridge, account, message, name);
  if (shown.withheld) throw new MailError("FORBIDDEN", shown.warnings.join(" "));
  const path = await write(call, account, { message: message_id, bytes: file.size }, () =>
    saveNew(folder, account.mask(file.name), file.content).catch((error) => {
      if (error instanceof MailError) throw error;
      throw new MailError(
        "UNAVAILABLE",
        `The download folder cannot be written (${faultCode(error)}). Tell your user.`,
      );
    }),
  );
  return { path, size: file.size };
};
