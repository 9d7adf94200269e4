// A large file's bytes, fetched and checked a few chunks at a time.
import {
  CHUNK_BYTES,
  CryptoError,
  countChunks,
  fileOpener,
  fromHex,
  type Header,
  type Primitives,
  toHex,
} from "@agentmail/crypto";
import { type ListedAttachment, signedEntryOf } from "./listing.ts";

export interface ChunkSource {
  primitives: Primitives;
  chunksAtOnce: number;
  manifest(fileId: string): Promise<Uint8Array | null>;
  /** It may give fewer, where some are missing. */
  chunks(fileId: string, position: number, count: number): Promise<readonly Uint8Array[]>;
}

const missing = () => new CryptoError("MALFORMED", "a part of the file is missing");

/** The bytes from `start` up to `end`. It throws a CryptoError in place of any that are not what `header` signs. */
export async function* readLarge(
  source: ChunkSource,
  header: Pick<Header, "files">,
  listed: ListedAttachment,
  start = 0,
  end = listed.size,
): AsyncGenerator<Uint8Array> {
  const { primitives, chunksAtOnce } = source;
  const { file, size } = listed;
  const signed = signedEntryOf(header, listed);
  const manifest = signed && (await source.manifest(signed.id));
  if (!file || !signed || !manifest) throw missing();
  const open = fileOpener(primitives, signed, fromHex(file.key), manifest);
  const hasher = start === 0 && end >= size ? primitives.sha256Stream() : undefined;
  const stop = countChunks(Math.min(end, size));

  for (let position = Math.floor(start / CHUNK_BYTES); position < stop; ) {
    const count = Math.min(chunksAtOnce, stop - position);
    const chunks = await source.chunks(signed.id, position, count);
    if (chunks.length !== count) throw missing();
    for (const chunk of chunks) {
      const offset = position * CHUNK_BYTES;
      const plaintext = open(position++, chunk);
      hasher?.update(plaintext);
      // Before the last bytes, so that a file with another hash than it claims is never whole.
      if (hasher && position === stop && toHex(hasher.digest()) !== file.sha256)
        throw new CryptoError("BAD_SIGNATURE", "the file's hash is not the one that was signed");
      yield plaintext.subarray(Math.max(start - offset, 0), end - offset);
    }
  }
}
