// Reads messages from an open folder.
import { createHash } from "node:crypto";
import { fieldOf, idsIn, messageIdOf } from "../mail/headers.ts";
import type { Listed, Location } from "../mail-provider.ts";
import { ConnectionLost, Declined, isRefusal, unlessRefused } from "./faults.ts";
import { OpenFolder, type Row } from "./open-folder.ts";
import { type Argument, ascending, atoms, bytesOf, peek, stringOf, stringsOf, text } from "./syntax.ts";

const HEAD_BYTES = 64 * 1024;
const MOST_WITH_ONE_ID = 200;
/** Where Outlook keeps the id that it has replaced. */
const REPLACED_ID_FIELD = "X-Microsoft-Original-Message-ID";
/** Any other refusal, such as of a used-up quota, must not pass good mail off as unreadable. */
const ABOUT_A_MESSAGE = ["", "CORRUPTION", "PARSE", "SERVERBUG", "UNKNOWN-CTE", "EXPUNGEISSUED"];

export interface Message {
  uid: number;
  /** Its sequence number when it was read. */
  position: number;
  gmail: { id: string; thread: string } | null;
  listed: Listed;
}

export const publicly = (messages: readonly Message[]) => messages.map(({ listed }) => listed);

export function byFolder(locations: readonly Location[]): Map<string, string[]> {
  const groups = new Map<string, Set<string>>();
  for (const { folder, ref } of locations)
    groups.set(folder, (groups.get(folder) ?? new Set<string>()).add(ref));
  return new Map([...groups].map(([folder, refs]) => [folder, [...refs]]));
}

export const uidsIn = (folder: OpenFolder, refs: readonly string[]) =>
  refs.flatMap((ref) => folder.uidOf(ref) || []);

export const arrivalOf = ({ items }: Row) => Date.parse(stringOf(items.get("INTERNALDATE"))) || 0;
export const sizeOf = ({ items }: Row) => Number(stringOf(items.get("RFC822.SIZE"))) || 0;

/** Exchange declines a message that it can't convert. Dovecot hangs up at one that it can't read. */
function isUnreadable(error: unknown): boolean {
  if (isRefusal(error)) return ABOUT_A_MESSAGE.includes(error.code);
  return error instanceof ConnectionLost && /FETCH failed/i.test(error.farewell);
}

const isUnavailable = (error: unknown) => error instanceof Declined && error.code === "UNAVAILABLE";

/** Yahoo says UNAVAILABLE of a single message for good, and of all of them during an outage. This tells which. */
async function servesAnother(folder: OpenFolder, [refused]: number[], items: Argument[]): Promise<boolean> {
  // Counted in UIDs, most of them may be gone.
  const recent = await folder.recent(folder.connection.isUidOnly ? 5_000 : 4);
  for (const uid of recent.filter((other) => other !== refused).slice(-3)) {
    const isServed = await folder.fetch([uid], items).then(
      () => true,
      (error) => (isUnavailable(error) ? false : Promise.reject(error)),
    );
    if (isServed) return true;
  }
  return false;
}

/** Fetches past the messages that the server can't read, and names them. One of them must not hide the others. */
export async function fetchReadable(folder: OpenFolder, uids: readonly number[], items: Argument[]) {
  const rows = new Map<number, Row>();
  const unreadable: number[] = [];
  async function succeeds(some: number[]): Promise<boolean> {
    try {
      await folder.fetch(some, items, rows);
      return true;
    } catch (error) {
      if (isUnavailable(error) && (some.length > 1 || (await servesAnother(folder, some, items))))
        return false;
      if (!isUnreadable(error)) throw error;
      if (folder.connection.isAlive) return false;
      await folder.connection.reconnect();
      if ((await OpenFolder.open(folder.connection, folder, "read")).generation !== folder.generation)
        throw error;
      return false;
    }
  }
  // A server that stumbles may still send a row, with NIL or nothing in it.
  const isWanting = (uid: number) => bytesOf(rows.get(uid)?.items.get("BODY")).length === 0;
  let rest = uids.toSorted(ascending);
  while (!(await succeeds(rest))) {
    const [suspect, ...others] = rest.filter(isWanting);
    if (suspect === undefined) break;
    if (!(await succeeds([suspect]))) unreadable.push(suspect);
    rest = others;
  }
  return { rows, unreadable };
}

/** Those that exist and are not flagged as deleted, in the order given. An unreadable one has an empty head. */
export async function describe(folder: OpenFolder, uids: readonly number[]): Promise<Message[]> {
  const gmail = folder.connection.isGmail ? atoms("X-GM-MSGID", "X-GM-THRID", "X-GM-LABELS") : [];
  const facts = [...atoms("FLAGS", "INTERNALDATE"), ...gmail];
  const { rows, unreadable } = await fetchReadable(folder, uids, [
    ...facts,
    ...atoms("RFC822.SIZE"),
    peek(atoms("HEADER"), HEAD_BYTES),
  ]);
  for (const uid of unreadable)
    await folder.fetch([uid], facts, rows).catch((error) => isUnavailable(error) || unlessRefused(error));
  return uids.flatMap((uid) => {
    const row = rows.get(uid);
    // A row of flags alone is news of a change. NIL for the header is how some tell of a message just expunged.
    const exists =
      row?.items.has("INTERNALDATE") && (row.items.get("BODY") !== null || unreadable.includes(uid));
    return (row && exists && toMessage(folder, uid, row)) || [];
  });
}

function toMessage(folder: OpenFolder, uid: number, row: Row): Message | null {
  const { items, position } = row;
  const flags = stringsOf(items.get("FLAGS")).map((flag) => flag.toLowerCase());
  if (flags.includes("\\deleted")) return null;
  const head = bytesOf(items.get("BODY")).subarray(0, HEAD_BYTES);
  const [size, receivedAt] = [sizeOf(row), arrivalOf(row)];
  const id = stringOf(items.get("X-GM-MSGID"));
  // The time of arrival stays out where it can: restoring a backup, which starts a new generation, often resets it.
  const digest = createHash("sha256").update(
    id ? `gmail ${id}` : `${size} ${head.length > 0 ? "" : receivedAt}\n`,
  );
  if (!id) digest.update(head);
  const labels = stringsOf(items.get("X-GM-LABELS")).map((label) => folder.connection.decodeName(label));
  return {
    uid,
    position,
    gmail: id ? { id, thread: stringOf(items.get("X-GM-THRID")) } : null,
    listed: {
      folder: folder.path,
      ref: folder.refOf(uid),
      generation: folder.generation,
      identity: digest.digest("hex").slice(0, 32),
      receivedAt,
      size,
      flags: {
        read: flags.includes("\\seen"),
        flagged: flags.includes("\\flagged"),
        answered: flags.includes("\\answered"),
      },
      ...(flags.some((flag) => /^\$?(junk|phishing)$/.test(flag)) && { isJunk: true as const }),
      ...(id && { labels }),
      head,
    },
  };
}

/** `recent` more are looked at directly, for servers whose search lags behind. */
export async function findById(folder: OpenFolder, messageId: string, recent: number[] = []) {
  const [id] = idsIn(messageId);
  if (!id) return [];
  const matches = await folder.search([...atoms("UNDELETED", "HEADER", "Message-ID"), text(`<${id}>`)]);
  const uids = [...new Set([...matches.slice(-MOST_WITH_ONE_ID), ...recent])].sort(ascending);
  // The server's search ignores case, and matches any part.
  return (await describe(folder, uids)).filter(
    ({ listed: { head } }) => messageIdOf(head) === id || idsIn(fieldOf(head, REPLACED_ID_FIELD))[0] === id,
  );
}
