import { createDecipheriv, createHash, hkdfSync, randomBytes } from "node:crypto";
import { describe, expect, it } from "vitest";
import { noblePrimitives } from "./backends/noble.ts";
import { nodePrimitives as primitives } from "./backends/node.ts";
import { CryptoError } from "./errors.ts";
import {
  CHUNK_BYTES,
  countChunks,
  fileOpener,
  fileSealer,
  newFileId,
  openFileNote,
  plainSizeOf,
  SEALED_CHUNK_BYTES,
  sealedSizeOf,
  sealFileNote,
} from "./file.ts";
import { createKeyring, rotateKeyring } from "./keyring.ts";

const ID = "66027525-dd0c-40fa-8386-dc7bb74debe5";
const KEY = Buffer.alloc(32, 7);
const sha256 = (bytes) => createHash("sha256").update(bytes).digest();

function seal(plaintext, { id = ID, key = KEY, backend = primitives } = {}) {
  const sealer = fileSealer(backend, id, key);
  const count = countChunks(plaintext.length);
  const chunks = Array.from({ length: count }, (_, at) =>
    sealer.seal(plaintext.subarray(at * CHUNK_BYTES, (at + 1) * CHUNK_BYTES), at === count - 1),
  );
  return { chunks, manifest: sealer.manifest(), file: sealer.file() };
}

/** As a sender could sign them, so that only the chunks' own encryption is left to object. */
function signed(chunks, version = 1) {
  const manifest = Buffer.concat([Buffer.of(version), ...chunks.map(sha256)]);
  return { chunks, manifest, file: { id: ID, size: Buffer.concat(chunks).length, hash: sha256(manifest) } };
}

function open({ file, manifest, chunks }, key = KEY) {
  const openChunk = fileOpener(primitives, file, key, manifest);
  const count = Math.ceil(file.size / SEALED_CHUNK_BYTES);
  return Buffer.concat(Array.from({ length: count }, (_, at) => openChunk(at, chunks[at] ?? Buffer.of())));
}

it.each([0, 1, CHUNK_BYTES - 1, CHUNK_BYTES, CHUNK_BYTES + 1, 2 * CHUNK_BYTES])(
  "seals %d bytes in a browser as envelope.md says",
  (size) => {
    const plaintext = randomBytes(size);
    const sealed = seal(plaintext, { backend: noblePrimitives });
    expect(open(sealed).equals(plaintext)).toBe(true);
    expect([sealed.file.size, plainSizeOf(sealed.file.size)]).toEqual([sealedSizeOf(size), size]);
    expect(Buffer.from(sealed.file.hash)).toEqual(signed(sealed.chunks).file.hash);

    const info = Buffer.from(`01${ID.replaceAll("-", "")}`, "hex");
    const key = Buffer.from(hkdfSync("sha256", KEY, "agentmail/v2/file-key\0", info, 32));
    const pieces = sealed.chunks.map((chunk, at) => {
      const nonce = Buffer.of(...Array(10).fill(0), at, Number(at === sealed.chunks.length - 1));
      const decipher = createDecipheriv("aes-256-gcm", key, nonce).setAuthTag(chunk.subarray(-16));
      return Buffer.concat([decipher.update(chunk.subarray(0, -16)), decipher.final()]);
    });
    expect(Buffer.concat(pieces).equals(plaintext)).toBe(true);
  },
);

describe("a file of three full chunks", () => {
  const plaintext = randomBytes(3 * CHUNK_BYTES);
  const whole = seal(plaintext);
  const [first, second, third] = whole.chunks;

  it.each([
    ["cut between chunks", [first, second]],
    ["cut inside one", [first, second, third.subarray(0, 100)]],
    ["reordered", [second, first, third]],
    ["changed", [first, Buffer.from(second).fill(second[5] ^ 1, 5, 6), third]],
    ["without its middle", [first, third]],
    ["with a chunk twice", [first, first, third]],
    ["with another file's chunk", [first, seal(plaintext, { id: newFileId(primitives) }).chunks[1], third]],
  ])("does not open %s, even if its sender signs that", (_, chunks) => {
    expect(() => open({ ...whole, chunks })).toThrow("not the one that was signed");
    expect(() => open(signed(chunks))).toThrow("does not decrypt");
  });

  it("shows every reader the same bytes, though its sender has the key to make others", () => {
    const twin = seal(randomBytes(plaintext.length));
    const openChunk = fileOpener(primitives, whole.file, KEY, whole.manifest);
    expect(() => openChunk(1, twin.chunks[1])).toThrow("not the one that was signed");
    expect(() => open({ ...twin, file: whole.file })).toThrow("not the one that was signed");
  });

  it("opens under no other key or version", () => {
    expect(() => open(whole, randomBytes(32))).toThrow(CryptoError);
    expect(() => open(signed(whole.chunks, 2))).toThrow("expected file version 1");
  });
});

it("opens a note for its own file and keyring only, also after a rotation", () => {
  const keyring = createKeyring(primitives);
  const note = sealFileNote(primitives, keyring, ID, Buffer.from("note"));
  expect(String(openFileNote(primitives, rotateKeyring(primitives, keyring), ID, note))).toBe("note");
  expect(() => openFileNote(primitives, keyring, newFileId(primitives), note)).toThrow(CryptoError);
  expect(() => openFileNote(primitives, createKeyring(primitives), ID, note)).toThrow(CryptoError);
});
