// Gathers a conversation from several folders.
import { inChunks } from "../../platform/chunks.ts";
import { messageMissing } from "../mail/faults.ts";
import { idsToSearch, MOST_PER_FOLDER, oldestFirst, relatives } from "../mail/threads.ts";
import type { Listed, Location } from "../mail-provider.ts";
import type { Connection } from "./connection.ts";
import { unlessRefused } from "./faults.ts";
import type { Folders } from "./folders.ts";
import { describe, type Message, publicly, uidsIn } from "./messages.ts";
import type { OpenFolder } from "./open-folder.ts";
import { type Argument, atom, atoms, listOf, numbersIn, text } from "./syntax.ts";

const IDS_PER_SEARCH = 10;
/** THREAD answers for the whole folder. */
const LARGEST_THREADED_FOLDER = 50_000;

export async function thread(connection: Connection, folders: Folders, location: Location) {
  const sent = await folders.withRole(connection, "sent");
  const home = await folders.open(connection, location.folder);
  const [start] = await describe(home, uidsIn(home, [location.ref]));
  if (!start) throw messageMissing(home.path);

  const seen = new Map(
    [home.path, "INBOX", sent ?? "INBOX"].map((path) => [path, new Map<string, Message>()]),
  );
  seen.get(home.path)?.set(start.listed.ref, start);
  const everything = () => publicly([...seen.values()].flatMap((messages) => [...messages.values()]));
  const uidOf = ({ folder, ref }: Listed) => seen.get(folder)?.get(ref)?.uid ?? 0;
  const byUid = (one: Listed, other: Listed) => uidOf(one) - uidOf(other);
  async function take(folder: OpenFolder, uids: number[]): Promise<void> {
    const known = seen.get(folder.path) ?? new Map<string, Message>();
    const fresh = uids.filter((uid) => !known.has(folder.refOf(uid))).reverse();
    for (const message of await describe(folder, fresh.slice(0, MOST_PER_FOLDER - known.size)))
      known.set(message.listed.ref, message);
  }
  async function gather(searches: Argument[][]): Promise<void> {
    for (const path of seen.keys()) {
      const folder = await folders.openIfThere(connection, path);
      if (folder)
        for (const keys of searches) await take(folder, await folder.search([atom("UNDELETED"), ...keys]));
    }
  }

  if (start.gmail) {
    await gather([atoms("X-GM-THRID", start.gmail.thread)]);
    return oldestFirst(everything(), byUid);
  }
  await take(home, await serverThread(home, start.uid));
  for (const ids of idsToSearch(start.listed, everything))
    await gather([...inChunks(ids, IDS_PER_SEARCH)].map(mentioning));
  return oldestFirst(relatives(start.listed, everything()).messages, byUid);
}

/** The UIDs that the server puts in one thread with this one. */
async function serverThread({ connection, exists }: OpenFolder, uid: number): Promise<number[]> {
  const algorithm = ["REFS", "REFERENCES"].find((name) => connection.has(`THREAD=${name}`));
  if (!algorithm || exists > LARGEST_THREADED_FOLDER) return [];
  let members: number[] = [];
  await connection
    .run("UID THREAD", atoms(algorithm, "UTF-8", "UNDELETED"), {
      untagged: {
        THREAD({ attributes }) {
          const trees = listOf(attributes).map(numbersIn);
          members = trees.find((tree) => tree.includes(uid)) ?? members;
        },
      },
    })
    .catch(unlessRefused);
  return members;
}

function mentioning(ids: string[]): Argument[] {
  const keys = ids.flatMap((id) =>
    ["Message-ID", "References", "In-Reply-To"].map((field) => [...atoms("HEADER", field), text(id)]),
  );
  return keys.flatMap((key, index) => (index < keys.length - 1 ? [atom("OR"), ...key] : key));
}
