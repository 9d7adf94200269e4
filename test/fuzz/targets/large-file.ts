// A large file's manifest and chunks. Its sender signs what it likes, so the damage also goes beneath the hashes.
import assert from "node:assert/strict";
import { CHUNK_BYTES, CryptoError, concat, fileOpener, fileSealer } from "@agentmail/crypto";
import { nodePrimitives as primitives } from "@agentmail/crypto/node";
import { asBytes, asText, mutateOne } from "../mutate.ts";
import type { Target } from "../target.ts";

const ID = "66027525-dd0c-40fa-8386-dc7bb74debe5";
const KEY = new Uint8Array(32).fill(7);
const PLAINTEXTS = [new Uint8Array(CHUNK_BYTES).fill(1), new Uint8Array(100).fill(2)];
const sealer = fileSealer(primitives, ID, KEY);
const CHUNKS = PLAINTEXTS.map((plaintext, at) => asText(sealer.seal(plaintext, at === 1)));

interface Input {
  pieces: string[];
  signs: "nothing" | "manifest" | "chunks";
}

function open({ pieces, signs }: Input): void {
  const [given = new Uint8Array(), ...chunks] = pieces.map(asBytes);
  const manifest = signs === "chunks" ? concat(Uint8Array.of(1), ...chunks.map(primitives.sha256)) : given;
  const asDamaged = { id: ID, size: concat(...chunks).length, hash: primitives.sha256(manifest) };
  const openChunk = fileOpener(primitives, signs === "nothing" ? sealer.file() : asDamaged, KEY, manifest);
  for (const [at, chunk] of chunks.entries())
    assert.equal(asText(openChunk(at, chunk)), asText(PLAINTEXTS[at] ?? new Uint8Array()));
}

export const targets: Record<string, Target> = {
  "large-file": {
    make: (dice): Input => ({
      pieces: mutateOne(dice, [asText(sealer.manifest()), ...CHUNKS]),
      signs: dice.oneIn(3) ? "nothing" : dice.oneIn(2) ? "manifest" : "chunks",
    }),
    run: open,
    refuses: (error) => error instanceof CryptoError,
  },
};
