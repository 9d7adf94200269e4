// Encrypts a stream where the keys are, and stores it a few chunks at a time.
import {
  CHUNK_BYTES,
  fileSealer,
  KEY_BYTES,
  label,
  newFileId,
  sealedSizeOf,
  sealFileNote,
  toHex,
  toUtf8,
} from "@agentmail/crypto";
import {
  CHUNKS_AT_ONCE,
  fileTooLarge,
  fileToUpload,
  LIMITS,
  MailError,
  orElse,
  parseArguments,
  type UploadedFile,
} from "@agentmail/protocol";
import { type Mailbox, requireKeyring } from "../mailbox.ts";

const DIGEST_LABEL = label("file-digest", 2);

export interface FileToUpload {
  name: string;
  contentType?: string;
  /** Where it is known, a file that cannot fit is refused before it is read, and one of another length fails. */
  size?: number;
  /** Where it was given out beforehand. */
  id?: string;
}

type Source = AsyncIterable<Uint8Array> | Iterable<Uint8Array>;

/** Each chunk is a view of one buffer, and holds only until the next is asked for. */
async function* inChunks(source: Source) {
  const buffer = new Uint8Array(CHUNK_BYTES);
  let length = 0;
  for await (const piece of source) {
    for (let at = 0; at < piece.length; ) {
      // Only the byte behind a full chunk shows that it is not the last.
      if (length === CHUNK_BYTES) {
        yield { plaintext: buffer, isLast: false };
        length = 0;
      }
      const taken = piece.subarray(at, at + CHUNK_BYTES - length);
      buffer.set(taken, length);
      length += taken.length;
      at += taken.length;
    }
  }
  yield { plaintext: buffer.subarray(0, length), isLast: true };
}

/** A NUL gives away UTF-16, much of which is also valid UTF-8. */
function textCheck() {
  const decoder = new TextDecoder("utf-8", { fatal: true });
  return (bytes: Uint8Array, isLast: boolean) =>
    !bytes.includes(0) && orElse(() => decoder.decode(bytes, { stream: !isLast }), null) !== null;
}

const wrongLength = (expected: number, found: number) =>
  new MailError(
    "VALIDATION_ERROR",
    `The file was to have ${expected} bytes, but had ${found}, so nothing was stored. Upload it again.`,
  );

async function storeStream(mailbox: Mailbox, id: string, source: Source, expected?: number) {
  const { primitives, postOffice, chunksAtOnce = CHUNKS_AT_ONCE } = mailbox;
  const key = primitives.randomBytes(KEY_BYTES);
  const sealer = fileSealer(primitives, id, key);
  const hasher = primitives.sha256Stream();
  const isText = textCheck();
  let [size, position, text] = [0, 0, true];
  let chunks: Uint8Array[] = [];
  for await (const { plaintext, isLast } of inChunks(source)) {
    size += plaintext.length;
    if (size > LIMITS.fileBytes) throw fileTooLarge();
    if (isLast && expected !== undefined && size !== expected) throw wrongLength(expected, size);
    await mailbox.pause?.();
    hasher.update(plaintext);
    text &&= isText(plaintext, isLast);
    if (chunks.push(sealer.seal(plaintext, isLast)) < chunksAtOnce && !isLast) continue;
    await postOffice.storeChunks({ id, position, chunks });
    position += chunks.length;
    chunks = [];
  }
  return { size, text, key: toHex(key), sha256: toHex(hasher.digest()), hash: sealer.file().hash };
}

/** Stores a file for `{file_id}` to attach. If the source or the relay fails, what was stored is removed. */
export async function uploadFile(
  mailbox: Mailbox,
  file: FileToUpload,
  source: Source,
): Promise<UploadedFile> {
  const { primitives, postOffice } = mailbox;
  const { id = newFileId(primitives), size: expected } = file;
  const given = parseArguments(fileToUpload, {
    name: file.name,
    content_type: file.contentType || undefined,
  });
  if ((expected ?? 0) > LIMITS.fileBytes) throw fileTooLarge();
  const keyring = await requireKeyring(mailbox);
  await postOffice.beginUpload({ id, size: expected === undefined ? undefined : sealedSizeOf(expected) });
  try {
    const { size, text, key, sha256, hash } = await storeStream(mailbox, id, source, expected);
    const { name, content_type = text ? "text/plain" : "application/octet-stream" } = given;
    const note = { listed: { name, content_type, size, text, file: { id, key, sha256 } }, hash: toHex(hash) };
    const content = toUtf8(JSON.stringify([name, content_type, sha256]));
    await postOffice.finishUpload({
      id,
      hash,
      note: sealFileNote(primitives, keyring, id, toUtf8(JSON.stringify(note))),
      digest: primitives.hmacSha256(keyring.digestSecret, DIGEST_LABEL, content),
    });
    return { file_id: id, name, content_type, size, sha256 };
  } catch (error) {
    // Where this fails too, the relay removes what has stopped growing.
    await postOffice.dropUpload({ id }).catch(() => {});
    throw error;
  }
}
