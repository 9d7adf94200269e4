import { type BridgeRow, findBridgeGrant, mayAttach } from "@agentmail/db";
import { type BridgeRequest, noBridge, noSuchUpload } from "@agentmail/protocol";
import type { Relay } from "../../platform/relay.ts";
import { storedChunks } from "../files/store.ts";
import { uploadedSince } from "../files/sweep.ts";

/** Ciphertext, of a file that one of the bridge's agents could attach. Only that agent can have given it the key. */
export async function fetchUpload(
  relay: Relay,
  bridge: BridgeRow,
  { agent, file, position }: BridgeRequest<"fetch_upload">,
) {
  const { db, clock } = relay;
  if ((await findBridgeGrant(db, agent))?.bridge !== bridge.handle) throw noBridge();
  if (!(await mayAttach(db, agent, [file], uploadedSince(clock())))) throw noSuchUpload(file.id);
  const stored = storedChunks(relay, "checked");
  if (position === undefined) return stored.manifest(file.id);
  return (await stored.chunks(file.id, position, 1))[0] ?? null;
}
