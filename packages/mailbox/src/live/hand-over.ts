// An upload goes to a bridge as its key, inside the sealed call. The bridge fetches the ciphertext from the relay.
import { fromHex, sealedSizeOf, toHex } from "@agentmail/crypto";
import type { Attachment, FileReference, HandedFile } from "@agentmail/protocol";
import { findAttachments } from "../files/attach.ts";
import { isLarge, type LargeAttachment } from "../files/listing.ts";
import { uploadFile } from "../files/upload.ts";
import { type Mailbox, requireKeyring } from "../mailbox.ts";

const UUID = /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/;

/** Of the names in a bridge tool's `attachments`, those that are ids. */
export const uploadsAmong = (names: readonly string[] = []): FileReference[] =>
  [...new Set(names)].filter((name) => UUID.test(name)).map((fileId) => ({ fileId }));

/** A file that is given whole is uploaded first. */
export async function handOver(mailbox: Mailbox, given: readonly (Attachment | FileReference)[]) {
  if (given.length === 0) return undefined;
  const references = [];
  for (const file of given)
    references.push(
      "fileId" in file ? file : { fileId: (await uploadFile(mailbox, file, [file.content])).file_id },
    );
  const opened = (await findAttachments(mailbox, references)).open(await requireKeyring(mailbox));
  return opened
    .filter(isLarge)
    .flatMap(({ listed: { name, content_type, size, file }, signed }): HandedFile[] =>
      file ? [{ ...file, name, content_type, size, hash: toHex(signed.hash) }] : [],
    );
}

export const asLarge = ({ id, key, sha256, hash, ...described }: HandedFile): LargeAttachment => ({
  listed: { ...described, text: false, file: { id, key, sha256 } },
  signed: { id, size: sealedSizeOf(described.size), hash: fromHex(hash) },
});
