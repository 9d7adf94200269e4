// Everything that changes messages. A message leaves a folder only once it is in another.
import type { ImapResponse } from "imapflow";
import { inChunks } from "../../platform/chunks.ts";
import { inQuotes, messageMissing } from "../mail/faults.ts";
import { messageIdOf } from "../mail/headers.ts";
import { type Flags, inDoubt, type Listed, type Location, ProviderError, refused } from "../mail-provider.ts";
import type { Connection } from "./connection.ts";
import { unlessRefused } from "./faults.ts";
import type { Folders } from "./folders.ts";
import { byFolder, describe, type Message, uidsIn } from "./messages.ts";
import type { OpenFolder } from "./open-folder.ts";
import { atoms, codeOf, expandSet, literal, text, UIDS_PER_COMMAND, uidSet } from "./syntax.ts";

const FLAG_NAMES = { read: "\\Seen", flagged: "\\Flagged", answered: "\\Answered" } as const;

/** Messages of one folder and generation. */
interface Group {
  /** As the caller wrote it. */
  path: string;
  generation: string;
  messages: Message[];
}

const uidsOf = (messages: readonly Message[]) => messages.map(({ uid }) => uid);

/** A server answers OK to a command about a UID that is gone, so each is looked at first. */
async function requireAll(connection: Connection, folders: Folders, locations: readonly Location[]) {
  const groups: Group[] = [];
  for (const [path, refs] of byFolder(locations)) {
    const folder = await folders.openIfThere(connection, path);
    const messages = folder ? await describe(folder, uidsIn(folder, refs)) : [];
    if (!folder || messages.length < refs.length) throw messageMissing(path);
    for (const chunk of inChunks(messages, UIDS_PER_COMMAND))
      groups.push({ path, generation: folder.generation, messages: chunk });
  }
  return groups;
}

/** Opening a folder again may find a new generation, in which the same UIDs are other messages. */
async function reopen(connection: Connection, folders: Folders, group: Group, access: "read" | "write") {
  const folder = await folders.open(connection, group.path, access);
  if (folder.generation === group.generation) return folder;
  throw new ProviderError(
    "message_missing",
    `The server has just renumbered ${inQuotes(group.path)}, so the change was stopped. List the messages again.`,
  );
}

export async function setFlags(
  connection: Connection,
  folders: Folders,
  locations: readonly Location[],
  flags: Partial<Flags>,
): Promise<void> {
  const those = (value: boolean) =>
    (["read", "flagged", "answered"] as const)
      .filter((key) => flags[key] === value)
      .map((key) => FLAG_NAMES[key]);
  for (const group of await requireAll(connection, folders, locations)) {
    const folder = await reopen(connection, folders, group, "write");
    await folder.store(uidsOf(group.messages), "+", those(true));
    await folder.store(uidsOf(group.messages), "-", those(false));
  }
}

/** The new UIDs by the old, from the COPYUID of RFC 4315, if they are still good in the target. */
function copiedUids(responses: ImapResponse[], target: OpenFolder, count: number): Map<number, number> {
  const pairs = new Map<number, number>();
  if (!target.connection.has("UIDPLUS")) return pairs;
  for (const [code, validity, from = "", to = ""] of responses.map(codeOf)) {
    if (code !== "COPYUID" || !target.generation.endsWith(`.${validity}`)) continue;
    const copies = expandSet(to, count);
    for (const [index, uid] of expandSet(from, count).entries()) pairs.set(uid, copies[index] ?? 0);
  }
  return pairs;
}

/** Reads each message's copy back from the target, in the order given. Undefined where there is none. */
async function findCopies(
  target: OpenFolder,
  originals: Message[],
  responses: ImapResponse[],
  oldEnd: string,
) {
  const told = copiedUids(responses, target, originals.length);
  const isAllTold = originals.every(({ uid }) => told.get(uid));
  const newUids = isAllTold ? [...told.values()] : await target.uidsAfter(target.uidOf(oldEnd) ?? 0);
  const arrivals = new Set(await describe(target, newUids));
  const copies: (Message | undefined)[] = [];
  for (const { uid, listed, gmail } of originals) {
    let copy = [...arrivals].find((arrival) =>
      isAllTold ? arrival.uid === told.get(uid) : arrival.listed.identity === listed.identity,
    );
    // Twins each need a copy of their own.
    if (copy) arrivals.delete(copy);
    // Under a label that it already had, as in All Mail, a message keeps its UID.
    else if (gmail) [copy] = await describe(target, await target.search(atoms("X-GM-MSGID", gmail.id)));
    copies.push(copy);
  }
  return copies;
}

async function transferGroup(
  connection: Connection,
  folders: Folders,
  group: Group,
  to: string,
  isMove: boolean,
) {
  const before = await folders.open(connection, to);
  if (isMove && before.generation === group.generation) return group.messages;
  const oldEnd = before.refOf(await before.lastUid());
  const uids = uidsOf(group.messages);
  const isAtomic = isMove && connection.has("MOVE");

  await reopen(connection, folders, group, isMove ? "write" : "read");
  const responses: ImapResponse[] = [];
  const done = await connection.run(isAtomic ? "UID MOVE" : "UID COPY", [uidSet(uids), text(before.name)], {
    untagged: { OK: (response) => void responses.push(response) },
  });
  const target = await folders.open(connection, to);
  const found = await findCopies(target, group.messages, [...responses, done], oldEnd);
  const copies = found.filter((copy) => copy !== undefined);
  if (copies.length < uids.length)
    throw inDoubt(
      `The server agreed, but not every message is to be found in ${inQuotes(to)}. ${isAtomic ? "" : "The originals were left where they are. "}Look at both folders before trying again.`,
    );

  if (isMove && !isAtomic) {
    const source = await reopen(connection, folders, group, "write");
    await source.store(uids, "+", ["\\Deleted"]);
    // Without UIDPLUS there is no expunging these alone, so they stay, flagged and hidden.
    if (connection.has("UIDPLUS")) await connection.run("UID EXPUNGE", [uidSet(uids)]).catch(unlessRefused);
    // Without the right to set that flag, a server may say OK and do nothing.
    if ((await describe(source, uids)).length > 0)
      throw refused(
        `The server keeps the originals in ${inQuotes(group.path)}. Check the mail account's rights.`,
      );
  }
  return copies;
}

export async function transfer(
  connection: Connection,
  folders: Folders,
  locations: readonly Location[],
  to: string,
  kind: "move" | "copy",
): Promise<Listed[]> {
  const places = new Map<string, Listed | undefined>();
  const { changes } = connection;
  for (const group of await requireAll(connection, folders, locations)) {
    const copies = await transferGroup(connection, folders, group, to, kind === "move").catch((error) => {
      const isPartlyDone = connection.isAlive && connection.changes > changes;
      if (!isPartlyDone || !(error instanceof ProviderError) || error.fault === "in_doubt") throw error;
      throw inDoubt(`Only a part was done, so look at both folders. ${error.message}`);
    });
    for (const [index, { listed }] of group.messages.entries()) places.set(listed.ref, copies[index]?.listed);
  }
  return locations.flatMap(({ ref }) => places.get(ref) ?? []);
}

/** With the line ends that IMAP requires, and that SMTP gave the message too. */
function withCrlf(raw: Uint8Array): Buffer {
  return Buffer.from(Buffer.from(raw).toString("latin1").replace(/\r?\n/g, "\r\n"), "latin1");
}

export async function append(
  connection: Connection,
  folders: Folders,
  path: string,
  raw: Uint8Array,
  flags: string[],
) {
  const bytes = withCrlf(raw);
  const before = await folders.open(connection, path);
  const oldEnd = before.refOf(await before.lastUid());
  const done = await connection.run("APPEND", [text(before.name), atoms(...flags), literal(bytes)], {
    uploadBytes: bytes.length,
  });

  const folder = await folders.open(connection, path);
  const [code, validity, uid] = codeOf(done);
  const isTold =
    connection.has("UIDPLUS") && code === "APPENDUID" && folder.generation.endsWith(`.${validity}`);
  const arrivals = await describe(
    folder,
    isTold ? [Number(uid)] : await folder.uidsAfter(folder.uidOf(oldEnd) ?? 0),
  );
  const id = messageIdOf(bytes.subarray(0, bytes.indexOf("\r\n\r\n") + 2));
  const stored = isTold
    ? arrivals[0]
    : (arrivals.findLast(
        ({ listed: { head } }) => head.length > 0 && bytes.subarray(0, head.length).equals(head),
      ) ??
      // Some servers rewrite the header.
      arrivals.findLast(({ listed }) => id !== undefined && messageIdOf(listed.head) === id));
  if (stored) return stored.listed;
  throw inDoubt(
    `The server took the message, but it is not to be found in ${inQuotes(path)}. Look there before trying again.`,
  );
}
