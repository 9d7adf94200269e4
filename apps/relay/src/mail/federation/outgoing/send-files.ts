// A message's large files, a stretch at a time, so that the peer's other lanes get their turns.
import { decodeHeader, SEALED_CHUNK_BYTES } from "@agentmail/crypto";
import type { Peer } from "@agentmail/db";
import { MINUTE } from "@agentmail/protocol";
import QuickLRU from "quick-lru";
import type { Relay } from "../../../platform/relay.ts";
import { storedChunks } from "../../files/store.ts";
import { callPeer } from "../call-peer.ts";
import { type Answered, defer, finish } from "./settle.ts";

/** In base64 they stay under 1 MB, which is what many proxies allow. */
const CHUNKS_AT_ONCE = 5;
const STRETCH_MS = 500;
const PAUSE_MS = 10_000;

/** How far each file has got, by its row and its id. */
const progress = new QuickLRU<string, number>({ maxSize: 1_000 });

export async function sendFiles(relay: Relay, peer: Peer, { row, item, result }: Answered): Promise<void> {
  const [wanted] = result.status === "files" ? result.files : [];
  // Only a file of this very message, whatever the peer asks for.
  const file =
    item.type === "mail" && decodeHeader(item.envelope.header).files.find(({ id }) => id === wanted?.id);
  const count = file ? Math.ceil(file.size / SEALED_CHUNK_BYTES) : 0;
  if (!file || !wanted || wanted.chunks >= count) return defer(relay, peer, row, MINUTE);
  const key = `${relay.id} ${row.position} ${file.id}`;
  // It may have lost chunks in a crash. It must not have them sent again without end.
  if (wanted.chunks < (progress.get(key) ?? 0)) {
    progress.delete(key);
    return defer(relay, peer, row, PAUSE_MS);
  }

  const source = storedChunks(relay, "checked");
  const until = performance.now() + STRETCH_MS;
  let position = wanted.chunks;
  do {
    const chunks = await source.chunks(file.id, position, Math.min(CHUNKS_AT_ONCE, count - position));
    if (chunks.length === 0) return finish(relay, [{ position: row.position, failure: "file_lost" }]);
    const { stored } = await callPeer(relay, peer, "store_chunks", { id: file.id, position, chunks });
    if (!stored) return defer(relay, peer, row, PAUSE_MS);
    position += chunks.length;
    progress.set(key, position);
  } while (position < count && performance.now() < until);
}
