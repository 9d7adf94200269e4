// Turns the `attachments` argument into what a draft holds.
import {
  CryptoError,
  fromHex,
  fromUtf8,
  type Keyring,
  openFileNote,
  sealedSizeOf,
  toHex,
} from "@agentmail/crypto";
import {
  type Attachment,
  type FileReference,
  fieldError,
  filesTooLarge,
  LIMITS,
  nameKey,
  noSuchUpload,
  quote,
  type ReplyOf,
} from "@agentmail/protocol";
import * as z from "zod";
import type { Mailbox } from "../mailbox.ts";
import { isLarge, type LargeAttachment, listedAttachment } from "./listing.ts";

const noteSchema = z.object({ listed: listedAttachment, hash: z.hex() });

type Upload = ReplyOf<"fetch_uploads">[number];

function openUpload(mailbox: Mailbox, keyring: Keyring, given: FileReference, { note }: Upload) {
  const { fileId: id } = given;
  if (!note) throw noSuchUpload(id);
  try {
    const { listed, hash } = noteSchema.parse(
      JSON.parse(fromUtf8(openFileNote(mailbox.primitives, keyring, id, note))),
    );
    const { name = listed.name, contentType: content_type = listed.content_type } = given;
    const signed = { id, size: sealedSizeOf(listed.size), hash: fromHex(hash) };
    return { listed: { ...listed, name, content_type }, signed };
  } catch (error) {
    // As after its keys were lost and made anew.
    throw error instanceof CryptoError ? noSuchUpload(id) : error;
  }
}

function requireFitting(attachments: readonly (Attachment | LargeAttachment)[]): void {
  const names = new Set<string>();
  let bytes = 0;
  for (const file of attachments) {
    const { name, size } = isLarge(file) ? file.listed : { name: file.name, size: file.content.length };
    if (names.has(nameKey(name)))
      throw fieldError("attachments", `Two files are named ${quote(name)}. Give one another name.`);
    names.add(nameKey(name));
    bytes += size;
  }
  if (bytes > LIMITS.fileBytes) throw filesTooLarge(bytes);
}

export async function findAttachments(mailbox: Mailbox, given: readonly (Attachment | FileReference)[] = []) {
  const ids = given.flatMap((file) => ("fileId" in file ? [file.fileId] : []));
  const uploads = ids.length > 0 ? await mailbox.postOffice.fetchUploads({ ids }) : [];
  function uploadOf({ fileId }: FileReference): Upload {
    const upload = uploads.find(({ id }) => id === fileId);
    if (!upload) throw noSuchUpload(fileId);
    return upload;
  }
  return {
    /** What a retry must repeat. It goes by content, so a file that was uploaded again is the same file. */
    digests: () =>
      given.map((file) => [
        file.name,
        file.contentType,
        toHex("fileId" in file ? uploadOf(file).digest : mailbox.primitives.sha256(file.content)),
      ]),
    /** Call it while drafting: a retry succeeds even when its files are gone. */
    open(keyring: Keyring): (Attachment | LargeAttachment)[] {
      const opened = given.map((file) =>
        "fileId" in file ? openUpload(mailbox, keyring, file, uploadOf(file)) : file,
      );
      requireFitting(opened);
      return opened;
    },
  };
}

export type FoundAttachments = Awaited<ReturnType<typeof findAttachments>>;
