// The one way to read an attachment, whether it is a part of its envelope or a large file.

import { BODY_PART, CryptoError, concat } from "@agentmail/crypto";
import {
  advising,
  CHUNKS_AT_ONCE,
  MailError,
  nameKey,
  notFound,
  quote,
  type Trust,
} from "@agentmail/protocol";
import { describeFile, inlineAmong, type ListedAttachment } from "./files/listing.ts";
import { type ChunkSource, readLarge } from "./files/read-large.ts";
import { forwardedFrom } from "./forward/present.ts";
import { isAsSigned, trustOfFile } from "./forward/verify.ts";
import { openMessage, type SoundMail, signatureInvalid } from "./inspect.ts";
import { type Mailbox, requireKeyring } from "./mailbox.ts";

export interface OpenedFile {
  name: string;
  content_type: string;
  size: number;
  /** It was given as text, or found to be UTF-8 as it was uploaded. */
  text: boolean;
  trust: Trust;
  /** Of a file in a forward, as `read_message` lists it. */
  forwarded_from?: string | null;
  /** Of a large file only: the hash of its bytes, in hex. */
  sha256?: string;
  /** The bytes from `start` up to `end`, each verified. It throws a MailError rather than end early. */
  read(start?: number, end?: number): AsyncGenerator<Uint8Array>;
}

export const noSuchAttachment = (name: string) =>
  new MailError(
    "NOT_FOUND",
    advising(`The message has no attachment named ${quote(name)}.`, {
      agent: "Take a name from read_message.",
    }),
  );

const trimmedAway = () =>
  new MailError(
    "NOT_FOUND",
    "This sent message is trimmed: its files were removed to make room, after its recipients had deleted it. They cannot be brought back.",
  );

function chunksIn(
  { primitives, postOffice, chunksAtOnce = CHUNKS_AT_ONCE }: Mailbox,
  id: string,
): ChunkSource {
  return {
    primitives,
    chunksAtOnce,
    manifest: (file) => postOffice.fetchManifest({ id, file }),
    chunks: (file, position, count) => postOffice.fetchChunks({ id, file, position, count }),
  };
}

async function readInline(mailbox: Mailbox, mail: SoundMail, listed: ListedAttachment) {
  const { opened, copy } = mail;
  const position = inlineAmong(opened?.summary.attachments ?? []).indexOf(listed);
  const sealed = await mailbox.postOffice.fetchAttachment({ id: copy.id, position });
  const content = sealed && opened?.openPart(BODY_PART + 1 + position, sealed);
  if (content?.length !== listed.size) throw new CryptoError("MALFORMED", "the attachment is missing");
  if (!isAsSigned(mailbox.primitives, mail, listed, content))
    throw new CryptoError("BAD_SIGNATURE", "the attachment is not the one that its author signed");
  return content;
}

/** A file also goes missing when its message is deleted or trimmed in the meantime. */
async function whyUnreadable(mailbox: Mailbox, { copy }: SoundMail): Promise<MailError> {
  const current = await mailbox.postOffice.fetch({ id: copy.id });
  if (!current) return notFound("message");
  return copy.outgoing && current.trimmed ? trimmedAway() : signatureInvalid();
}

/** It fetches nothing until it is read. */
export function fileOf(mailbox: Mailbox, mail: SoundMail, name: string): OpenedFile {
  const { opened, copy, header } = mail;
  const listed = opened?.summary.attachments.find((file) => nameKey(file.name) === nameKey(name));
  if (!listed) throw noSuchAttachment(name);
  if (copy.outgoing && copy.trimmed) throw trimmedAway();
  return {
    ...describeFile(listed),
    text: listed.text,
    trust: trustOfFile(mail, listed) ?? copy.trust,
    forwarded_from: forwardedFrom(mailbox, mail, listed),
    sha256: listed.file?.sha256,
    async *read(start = 0, end = listed.size) {
      try {
        if (listed.file) yield* readLarge(chunksIn(mailbox, copy.id), header, listed, start, end);
        else yield (await readInline(mailbox, mail, listed)).subarray(start, end);
      } catch (error) {
        throw error instanceof CryptoError ? await whyUnreadable(mailbox, mail) : error;
      }
    },
  };
}

export async function openFile(mailbox: Mailbox, id: string, name: string): Promise<OpenedFile> {
  return fileOf(mailbox, await openMessage(mailbox, await requireKeyring(mailbox), id), name);
}

/** In one piece. On the relay, ask only for a stretch that is known to be short. */
export async function readWhole(file: OpenedFile, start?: number, end?: number): Promise<Uint8Array> {
  const pieces: Uint8Array[] = [];
  for await (const piece of file.read(start, end)) pieces.push(piece);
  return concat(...pieces);
}
