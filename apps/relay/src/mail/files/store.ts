// The post office's operations on large files. It sees only ciphertext.
import { SEALED_CHUNK_BYTES, sealedSizeOf } from "@agentmail/crypto";
import {
  dropUpload,
  type FileAccess,
  fetchChunk,
  fetchManifest,
  fetchUploads,
  finishUpload,
  insertUpload,
  measureUnsent,
  storeChunk,
} from "@agentmail/db";
import type { ChunkSource } from "@agentmail/mailbox";
import { fileTooLarge, LIMITS, MailError, type PostOffice } from "@agentmail/protocol";
import { type Caller, requireStillAllowed } from "../../identity/authenticate.ts";
import { limitsOf } from "../../platform/mailbox-limits.ts";
import type { Relay } from "../../platform/relay.ts";
import { vacuumAfterStoring } from "../vacuum.ts";
import { sweepFiles } from "./sweep.ts";
import { inTurn } from "./turns.ts";

const LARGEST = sealedSizeOf(LIMITS.fileBytes);
const ANOTHER_WAY = "Compress it, or ask the relay's owner for a larger quota.";

function noRoom(quota: number, isAlone: boolean): MailError {
  if (isAlone) {
    const cause = (whose: string) =>
      `The file is larger than ${whose} quota of ${quota} bytes, so it was not stored.`;
    return new MailError("MAILBOX_FULL", {
      agent: `${cause("your")} ${ANOTHER_WAY}`,
      person: `${cause("this mailbox's")} ${ANOTHER_WAY}`,
    });
  }
  const cause = `Unsent uploads may take ${quota} bytes, in ${LIMITS.unsentUploads} files, and this one did not fit, so it was not stored.`;
  return new MailError("MAILBOX_FULL", {
    agent: `${cause} Send the others, pass a file_id to delete_message, or wait: each goes after ${LIMITS.uploadMinutes} minutes.`,
    person: `${cause} Send the others first, or wait: each goes after ${LIMITS.uploadMinutes} minutes.`,
  });
}

const notUnderWay = () =>
  new MailError(
    "VALIDATION_ERROR",
    "That upload has ended, or its chunks are not all there and in order. Upload the file again.",
  );

export function storedChunks(relay: Relay, access: FileAccess): ChunkSource {
  return {
    primitives: relay.primitives,
    chunksAtOnce: 1,
    manifest: (file) => fetchManifest(relay.db, access, file),
    async chunks(file, position, count) {
      const chunks: Uint8Array[] = [];
      while (chunks.length < count) {
        const chunk = await inTurn(relay, () => fetchChunk(relay.db, access, file, position + chunks.length));
        if (!chunk) break;
        chunks.push(chunk);
      }
      return chunks;
    },
  };
}

export function fileOperations(relay: Relay, caller: Caller) {
  const { db, clock, primitives } = relay;
  const { handle } = caller;
  const quotaNow = () => limitsOf(relay.settings, caller, caller.counters).quotaBytes;
  const inMessage = (messageId: string) => storedChunks(relay, { handle, messageId });
  return {
    async beginUpload({ id, size = 0 }) {
      if (size > LARGEST) throw fileTooLarge();
      // So that an agent which sends and deletes in turn cannot outrun the purge.
      await sweepFiles(relay, { handle });
      const [quota, unsent] = [quotaNow(), await measureUnsent(db, handle)];
      if (unsent.count >= LIMITS.unsentUploads || unsent.bytes + size > quota)
        throw noRoom(quota, size > quota);
      if (!(await insertUpload(db, clock(), handle, id)))
        throw new MailError("VALIDATION_ERROR", "A file has that id already. Upload it under a new one.");
      relay.usage.noteChange();
      return null;
    },

    async storeChunks({ id, position: first, chunks }) {
      await requireStillAllowed(relay, caller);
      const quota = quotaNow();
      for (const [at, content] of chunks.entries()) {
        const position = first + at;
        const offset = position * SEALED_CHUNK_BYTES;
        if (offset + content.length > LARGEST) throw fileTooLarge();
        const outcome = await inTurn(relay, () =>
          storeChunk(db, clock(), {
            handle,
            quota,
            id,
            offset,
            position,
            hash: primitives.sha256(content),
            content,
          }),
        );
        if (outcome === "full") throw noRoom(quota, offset + content.length > quota);
        if (outcome === "not_next") throw notUnderWay();
      }
      return null;
    },

    async finishUpload(upload) {
      if (!(await finishUpload(db, clock(), handle, upload))) throw notUnderWay();
      return null;
    },
    async dropUpload({ id }) {
      const freed = await dropUpload(db, clock(), handle, id);
      if (freed) await vacuumAfterStoring(relay, freed);
      return freed !== null;
    },
    fetchUploads: ({ ids }) => fetchUploads(db, handle, ids),
    fetchManifest: ({ id, file }) => inMessage(id).manifest(file),
    fetchChunks: ({ id, file, position, count }) => inMessage(id).chunks(file, position, count),
  } satisfies Partial<PostOffice>;
}
