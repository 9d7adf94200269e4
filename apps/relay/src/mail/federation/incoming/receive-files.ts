// Large files from another relay. One is taken only for a message that its recipient would otherwise store.
import { type Header, SEALED_CHUNK_BYTES, sameBytes } from "@agentmail/crypto";
import {
  announceFile,
  findIncomingFile,
  finishIncomingFile,
  measureIncomingFiles,
  type Peer,
  storeChunk,
} from "@agentmail/db";
import { type FederationRequest, type ItemResult, LIMITS } from "@agentmail/protocol";
import type { Relay } from "../../../platform/relay.ts";
import { inTurn } from "../../files/turns.ts";

/** For the files that are in no message yet: of one relay that was added, of one that was not, and of all those. */
const ROOM = {
  introduced: 8 * LIMITS.fileBytes,
  stranger: 1.1 * LIMITS.fileBytes,
  allStrangers: 4 * LIMITS.fileBytes,
};
const SOON: ItemResult = { status: "later", retryAfter: 30 };
const INVALID: ItemResult = { status: "refused", reason: "invalid" };

/** What the sender has to do about the message's files. Undefined once all of them are here. */
export async function gatherFiles(
  relay: Relay,
  peer: Peer,
  { sender, files }: Header,
): Promise<ItemResult | undefined> {
  const { db, clock, primitives } = relay;
  const wanted: { id: string; chunks: number }[] = [];
  const absent: Header["files"][number][] = [];
  for (const file of files) {
    const here = await findIncomingFile(db, file.id);
    if (!here || here.state === "gone") absent.push(file);
    else if (here.state !== "uploading") {
      if (
        here.size !== file.size ||
        !here.manifest ||
        !sameBytes(primitives.sha256(here.manifest), file.hash)
      )
        return INVALID;
    } else if (here.peerId !== peer.id || here.announcedSize !== file.size) return SOON;
    else if (here.size < file.size)
      wanted.push({ id: file.id, chunks: Math.floor(here.size / SEALED_CHUNK_BYTES) });
    else if (!(await finishIncomingFile(db, clock(), file))) return INVALID;
  }
  if (absent.length > 0) {
    const bytes = absent.reduce((sum, { size }) => sum + size, 0);
    const hasRoom = await db.transaction(async (tx) => {
      const { own, strangers } = await measureIncomingFiles(tx, peer.id);
      const fits = peer.introduced
        ? own + bytes <= ROOM.introduced
        : own + bytes <= ROOM.stranger && strangers + bytes <= ROOM.allStrangers;
      for (const file of fits ? absent : []) await announceFile(tx, clock(), sender.handle, file);
      return fits;
    });
    if (!hasRoom) return SOON;
    relay.usage.noteChange();
    wanted.push(...absent.map(({ id }) => ({ id, chunks: 0 })));
  }
  return wanted.length > 0 ? { status: "files", files: wanted } : undefined;
}

export async function receiveChunks(
  relay: Relay,
  peer: Peer,
  { id, position: first, chunks }: FederationRequest<"store_chunks">,
) {
  const { db, clock, primitives } = relay;
  const file = await findIncomingFile(db, id);
  if (file?.peerId !== peer.id) return { stored: false };
  for (const [at, content] of chunks.entries()) {
    const position = first + at;
    const offset = position * SEALED_CHUNK_BYTES;
    if (content.length !== Math.min(SEALED_CHUNK_BYTES, (file.announcedSize ?? 0) - offset))
      return { stored: false };
    const chunk = {
      handle: file.handle,
      quota: ROOM.introduced,
      id,
      offset,
      position,
      hash: primitives.sha256(content),
      content,
    };
    if ((await inTurn(relay, () => storeChunk(db, clock(), chunk))) !== "stored") return { stored: false };
  }
  return { stored: true };
}
