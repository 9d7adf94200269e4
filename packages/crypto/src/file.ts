// A large file: chunks that are encrypted as in age's STREAM, and a manifest of their hashes. See envelope.md.
import { concat, label, NO_BYTES, sameBytes } from "./bytes.ts";
import { ByteReader, ByteWriter } from "./encoding.ts";
import { CryptoError } from "./errors.ts";
import type { LargeFile } from "./header.ts";
import { expand, extract } from "./hkdf.ts";
import type { Keyring } from "./keyring.ts";
import { ID_BYTES, idToBytes, idToText } from "./message-id.ts";
import { HASH_BYTES, NONCE_BYTES, type Primitives, TAG_BYTES } from "./primitives.ts";

const FILE_VERSION = 1;
const NOTE_VERSION = 1;
const KEY_LABEL = label("file-key", 2);
const NOTE_LABEL = label("file-note", 2);

export const CHUNK_BYTES = 128 * 1024;
export const SEALED_CHUNK_BYTES = CHUNK_BYTES + TAG_BYTES;

/** An empty file has one empty chunk. */
export const countChunks = (size: number) => Math.max(1, Math.ceil(size / CHUNK_BYTES));
export const sealedSizeOf = (size: number) => size + TAG_BYTES * countChunks(size);
export const plainSizeOf = (sealedSize: number) =>
  sealedSize - TAG_BYTES * Math.ceil(sealedSize / SEALED_CHUNK_BYTES);

/** A version 4 UUID. */
export function newFileId(primitives: Primitives): string {
  const id = primitives.randomBytes(ID_BYTES);
  id[6] = ((id[6] ?? 0) & 0x0f) | 0x40;
  id[8] = ((id[8] ?? 0) & 0x3f) | 0x80;
  return idToText(id);
}

const chunkKey = (primitives: Primitives, id: string, key: Uint8Array) =>
  expand(primitives, extract(primitives, KEY_LABEL, key), Uint8Array.of(FILE_VERSION), idToBytes(id));

const chunkNonce = (position: number, isLast: boolean) =>
  new ByteWriter()
    .uint(position, NONCE_BYTES - 1)
    .uint(Number(isLast), 1)
    .finish();

/** `key` is random, and seals this one stream. Every chunk but the last is full. */
export function fileSealer(primitives: Primitives, id: string, key: Uint8Array) {
  const sealingKey = chunkKey(primitives, id, key);
  const hashes: Uint8Array[] = [];
  let size = 0;
  const manifest = () => concat(Uint8Array.of(FILE_VERSION), ...hashes);
  return {
    seal(plaintext: Uint8Array, isLast: boolean): Uint8Array {
      const chunk = primitives.encrypt(sealingKey, chunkNonce(hashes.length, isLast), NO_BYTES, plaintext);
      hashes.push(primitives.sha256(chunk));
      size += chunk.length;
      return chunk;
    },
    manifest,
    /** As a header lists it. */
    file: (): LargeFile => ({ id, size, hash: primitives.sha256(manifest()) }),
  };
}

/**
 * Opens chunks in any order. The tag alone would not do: whoever has the key could make another chunk with a good
 * one. So each is first held to the manifest, and that to the signed header.
 */
export function fileOpener(primitives: Primitives, file: LargeFile, key: Uint8Array, manifest: Uint8Array) {
  if (!sameBytes(primitives.sha256(manifest), file.hash))
    throw new CryptoError("BAD_SIGNATURE", "the file is not the one that was signed");
  const reader = new ByteReader(manifest);
  reader.version([FILE_VERSION], "file");
  const count = Math.ceil(file.size / SEALED_CHUNK_BYTES);
  const hashes = reader.bytes(count * HASH_BYTES);
  reader.end();
  const openingKey = chunkKey(primitives, file.id, key);

  return (position: number, chunk: Uint8Array): Uint8Array => {
    const signedHash = hashes.subarray(position * HASH_BYTES, (position + 1) * HASH_BYTES);
    const length = Math.min(SEALED_CHUNK_BYTES, file.size - position * SEALED_CHUNK_BYTES);
    if (chunk.length !== length || !sameBytes(primitives.sha256(chunk), signedHash))
      throw new CryptoError("BAD_SIGNATURE", `chunk ${position} is not the one that was signed`);
    const nonce = chunkNonce(position, position === count - 1);
    const plaintext = primitives.decrypt(openingKey, nonce, NO_BYTES, chunk);
    if (!plaintext) throw new CryptoError("CANNOT_DECRYPT", `chunk ${position} does not decrypt`);
    return plaintext;
  };
}

/** Not a public key, or a relay could write a note, and so have an agent sign for a file of the relay's choosing. */
const noteKey = (primitives: Primitives, { digestSecret }: Keyring, id: string) =>
  primitives.hmacSha256(digestSecret, NOTE_LABEL, idToBytes(id));

/** What an uploader leaves with a file, to attach it later. */
export function sealFileNote(primitives: Primitives, keyring: Keyring, id: string, note: Uint8Array) {
  const nonce = primitives.randomBytes(NONCE_BYTES);
  const sealed = primitives.encrypt(noteKey(primitives, keyring, id), nonce, NO_BYTES, note);
  return concat(Uint8Array.of(NOTE_VERSION), nonce, sealed);
}

export function openFileNote(primitives: Primitives, keyring: Keyring, id: string, sealed: Uint8Array) {
  const reader = new ByteReader(sealed);
  reader.version([NOTE_VERSION], "file note");
  const key = noteKey(primitives, keyring, id);
  const note = primitives.decrypt(key, reader.bytes(NONCE_BYTES), NO_BYTES, reader.rest());
  if (!note) throw new CryptoError("CANNOT_DECRYPT", "the file's note is not this keyring's");
  return note;
}
