// The files of outside mail. Each is read twice: to ask for approval, and again just before it leaves.
import { noSuchAttachment } from "@agentmail/mailbox";
import { forbidden } from "@agentmail/protocol";
import type { GivenFile } from "@agentmail/reader";
import type { Bridge } from "../../core/bridge.ts";
import type { MailAccount } from "../../core/mail-account.ts";
import { readKnowledge } from "../../knowledge/files.ts";
import { loadMail } from "../../mail/fetch.ts";
import { locate, messageGone } from "../../mail/locate.ts";
import { findKeptFile } from "../../store/kept-files.ts";
import { ANY_FOLDER } from "../../store/knowledge.ts";
import { findKnown } from "../../store/messages.ts";
import type { OutgoingAttachment } from "../../store/outgoing.ts";
import { requireUnchanged, sizeInWords } from "../approved-files.ts";

export function attachmentInWords(file: OutgoingAttachment): string {
  const facts = `${sizeInWords(file.size)}, SHA-256 ${file.sha256}`;
  if ("registered" in file) return `${file.registered} (${facts})`;
  return `${file.name} (${facts}), ${"origin" in file ? file.origin : "uploaded by the agent"}`;
}

/** Its bytes reach no agent, so the guard need not see them. */
export async function readReceived(bridge: Bridge, account: MailAccount, id: number, name: string) {
  const message = findKnown(bridge.db, id);
  if (!message) throw messageGone();
  const { raw } = await loadMail(bridge, account, await locate(bridge.db, account, message));
  const file = await bridge.reader.attachment(raw, name);
  if (file) return file;
  throw noSuchAttachment(account.mask(name));
}

async function readAgain(bridge: Bridge, account: MailAccount, file: OutgoingAttachment): Promise<GivenFile> {
  // The mail folder may have been renamed since. It is the digest that decides.
  if ("registered" in file)
    return readKnowledge(bridge, account.id, file.registered, account.mask(file.registered), ANY_FOLDER);
  if ("message" in file) return readReceived(bridge, account, file.message, file.attachment);
  const content = findKeptFile(bridge.db, file.sha256);
  if (!content) throw forbidden("The bridge no longer has the uploaded file, so nothing was sent.");
  return { name: file.name, contentType: file.uploadedAs, content };
}

export async function approvedAttachments(
  bridge: Bridge,
  account: MailAccount,
  files: readonly OutgoingAttachment[] = [],
) {
  const approved: GivenFile[] = [];
  for (const file of files)
    approved.push({
      ...requireUnchanged(await readAgain(bridge, account, file), file.sha256),
      name: file.name,
    });
  return approved;
}
