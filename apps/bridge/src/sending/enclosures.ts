// Mail to the outside carries only the owner's registered files, and only as the bytes that were approved.
import { fieldError, MailError, nameKey, quote } from "@agentmail/protocol";
import type { MailAccount } from "../accounts/mail-account.ts";
import { digestOf, requireUnchanged, sizeInWords } from "../gate/approved-files.ts";
import { readKnowledge } from "../knowledge/files.ts";
import type { GivenFile } from "../pipeline/mail.ts";
import type { BridgeProfile } from "../profile.ts";
import { ANY_FOLDER } from "../store/knowledge.ts";

/** About what the large providers take. */
const MOST_MIB = 25;

export interface Enclosure {
  registered: string;
  /** As recipients see it. */
  name: string;
  size: number;
  sha256: string;
}

const badAttachments = (message: string) => fieldError("attachments", message);

/** The files of the mail folder `folder` count beside the account's own. */
export async function enclose(
  profile: BridgeProfile,
  account: MailAccount,
  names: readonly string[] = [],
  folder?: string,
) {
  const files = new Map<string, Enclosure>();
  let total = 0;
  for (const given of names) {
    const registered = account.restore(given);
    const file = await readKnowledge(profile, account.id, registered, given, folder).catch((error) => {
      throw error instanceof MailError && error.code === "NOT_FOUND" ? badAttachments(error.message) : error;
    });
    const { name, content } = file;
    if (files.has(nameKey(name)))
      throw badAttachments(
        `"attachments" has a second file with the name of ${quote(given)}. Leave one out.`,
      );
    total += content.length;
    if (total > MOST_MIB * 2 ** 20)
      throw new MailError(
        "MESSAGE_TOO_LARGE",
        `The attachments are over ${MOST_MIB} MiB together. Send fewer at a time.`,
      );
    files.set(nameKey(name), { registered, name, size: content.length, sha256: digestOf(file) });
  }
  return [...files.values()];
}

export const enclosureInWords = ({ registered, size, sha256 }: Enclosure) =>
  `${registered} (${sizeInWords(size)}, SHA-256 ${sha256})`;

export async function approvedEnclosures(
  profile: BridgeProfile,
  account: MailAccount,
  files: readonly Enclosure[] = [],
) {
  const approved: GivenFile[] = [];
  for (const { registered, name, sha256 } of files) {
    // The mail folder may have been renamed since. It is the digest that decides.
    const file = await readKnowledge(profile, account.id, registered, account.mask(registered), ANY_FOLDER);
    approved.push({ ...requireUnchanged(file, sha256), name });
  }
  return approved;
}
