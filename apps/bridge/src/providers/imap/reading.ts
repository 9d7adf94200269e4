// Finds messages by their locations, and follows what a folder gains.
import { inChunks } from "../../platform/chunks.ts";
import type { Additions, Fetched, Listed, Location } from "../mail-provider.ts";
import { type Connection, LARGEST_FETCH } from "./connection.ts";
import type { Folders } from "./folders.ts";
import { byFolder, describe, fetchReadable, publicly, uidsIn } from "./messages.ts";
import { OpenFolder } from "./open-folder.ts";
import type { Lane, Pool } from "./pool.ts";
import { atoms, bytesOf, peek } from "./syntax.ts";

const BATCH_MESSAGES = 200;
const BATCH_BYTES = 4 * 2 ** 20;

/** Up to a page of a tool's results counts as somebody waiting. */
export const laneFor = (count: number): Lane => (count > 50 ? "bulk" : "live");

/** Null if it is gone. */
async function reach(connection: Connection, folders: Folders, path: string, lane: Lane) {
  const resumed = lane === "bulk" ? await OpenFolder.resume(connection, path) : null;
  return resumed ?? folders.openIfThere(connection, path);
}

export async function describeAll(connection: Connection, folders: Folders, locations: readonly Location[]) {
  const found = new Map<string, Map<string, Listed>>();
  for (const [path, refs] of byFolder(locations)) {
    const folder = await reach(connection, folders, path, laneFor(locations.length));
    const messages = folder ? await describe(folder, uidsIn(folder, refs)) : [];
    found.set(path, new Map(messages.map(({ listed }) => [listed.ref, listed])));
  }
  return locations.flatMap(({ folder, ref }) => found.get(folder)?.get(ref) ?? []);
}

/** Runs of one folder's messages, each of at most BATCH_BYTES or else one message. */
function inBatches(messages: readonly Listed[], maxBytes: number) {
  const batches: { path: string; bytes: number; messages: Listed[] }[] = [];
  for (const message of messages) {
    const bytes = Math.min(message.size, maxBytes);
    const last = batches.at(-1);
    if (last?.path === message.folder && last.bytes + bytes <= BATCH_BYTES) {
      last.bytes += bytes;
      last.messages.push(message);
    } else batches.push({ path: message.folder, bytes, messages: [message] });
  }
  return batches;
}

async function fetchBodies(folder: OpenFolder, messages: Listed[], maxBytes: number): Promise<Fetched[]> {
  const refs = messages.map(({ ref }) => ref);
  // One byte more tells whether there is more. Exchange's sizes are estimates.
  const { rows, unreadable } = await fetchReadable(folder, uidsIn(folder, refs), [peek([], maxBytes + 1)]);
  return messages.flatMap((message) => {
    const uid = folder.uidOf(message.ref) ?? 0;
    if (unreadable.includes(uid))
      return { ...message, raw: message.head.subarray(0, maxBytes), isWhole: false };
    const body = rows.get(uid)?.items.get("BODY");
    const raw = bytesOf(body);
    const isGone = !body || (raw.length === 0 && message.size > 0);
    return isGone ? [] : { ...message, raw: raw.subarray(0, maxBytes), isWhole: raw.length <= maxBytes };
  });
}

/** Holds no connection while the caller works on a message, so the caller may be slow, stop, or call again. */
export async function* fetchAll(pool: Pool, folders: Folders, locations: readonly Location[], limit: number) {
  const maxBytes = Math.max(0, Math.min(Math.floor(limit), LARGEST_FETCH));
  const lane = laneFor(locations.length);
  for (const chunk of inChunks(locations, BATCH_MESSAGES)) {
    const described = await pool.use(lane, (connection) => describeAll(connection, folders, chunk));
    for (const { path, bytes, messages } of inBatches(described, maxBytes))
      yield* await pool.use(bytes > BATCH_BYTES / 4 ? "bulk" : lane, async (connection) => {
        const folder = await reach(connection, folders, path, lane);
        return folder ? fetchBodies(folder, messages, maxBytes) : [];
      });
  }
}

export async function additions(
  connection: Connection,
  folders: Folders,
  path: string,
  cursor: string | null,
  limit: number,
): Promise<Additions> {
  async function lookAhead(folder: OpenFolder) {
    const known = cursor === null ? 0 : folder.uidOf(cursor);
    return { folder, known, ahead: await folder.uidsAfter(known ?? 0, limit + 1) };
  }
  const resumed = laneFor(limit) === "bulk" ? await OpenFolder.resume(connection, path) : null;
  const backlog = resumed && (await lookAhead(resumed));
  const isMidway = backlog?.known && backlog.ahead.length > limit;
  const { folder, known, ahead } = isMidway ? backlog : await lookAhead(await folders.open(connection, path));
  const page = ahead.slice(0, limit);
  const last = page.at(-1) ?? known ?? 0;
  const messages = await describe(folder, page);
  let remaining = 0;
  // The gaps between UIDs make this too many, but to count them would take a search of the whole folder for each page.
  if (ahead.length > limit && connection.isUidOnly)
    remaining = Math.max(1, Math.min(folder.exists, folder.uidNext - 1 - last));
  else if (ahead.length > limit) {
    // Positions count the rest without listing it.
    const deleted = await folder.uidsAfter(last, undefined, atoms("DELETED"));
    const [next] = (await folder.fetch(ahead.slice(limit), [])).values();
    remaining = Math.max(1, folder.exists - (next?.position ?? folder.exists) + 1 - deleted.length);
  }
  return { messages: publicly(messages), cursor: folder.refOf(last), restarted: known === null, remaining };
}
