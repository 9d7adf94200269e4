// Searches one folder, and puts the matches in order.
import { DAY } from "@agentmail/protocol";
import { decodeText, formatDate } from "imapflow/lib/tools.js";
import { DELIVERY_FIELDS, fieldOf } from "../mail/headers.ts";
import { MOST_SORTED_HERE, senderKey, subjectKey } from "../mail/sorting.ts";
import type { Criteria, Order } from "../mail-provider.ts";
import { unlessRefused } from "./faults.ts";
import { arrivalOf, describe, fetchReadable, publicly, sizeOf } from "./messages.ts";
import type { OpenFolder, Row } from "./open-folder.ts";
import { type Argument, atom, atoms, bytesOf, peek, text } from "./syntax.ts";

const LAST_DAY = Date.UTC(9999, 0, 1);

interface Ordering {
  sortKey: string;
  isReversed?: true;
  /** For sorting here: what to fetch, and what to compare. */
  item: Argument;
  keyOf(row: Row): number | string;
}

function byField(name: string, keyOf: (value: string) => string): Ordering {
  return {
    sortKey: name,
    item: peek([atom("HEADER.FIELDS"), atoms(name)], 2048),
    keyOf: ({ items }) => keyOf(fieldOf(bytesOf(items.get("BODY")), name)),
  };
}

const ARRIVAL = { sortKey: "ARRIVAL", item: atom("INTERNALDATE"), keyOf: arrivalOf };

const ORDERINGS: Record<Order, Ordering> = {
  oldest: ARRIVAL,
  newest: { ...ARRIVAL, isReversed: true },
  largest: { sortKey: "SIZE", isReversed: true, item: atom("RFC822.SIZE"), keyOf: sizeOf },
  from: byField("FROM", (from) => senderKey(/<([^<>]*)>/.exec(from)?.[1] ?? from)),
  subject: byField("SUBJECT", (subject) => subjectKey(decodeText(subject))),
};

function partyKeys(address: string): Argument[] {
  const keys = [["FROM"], ["TO"], ["CC"], ...DELIVERY_FIELDS.map((name) => ["HEADER", name])];
  // OR takes two keys, and stands before them.
  return keys.flatMap((key, at) => [
    ...atoms(...(at < keys.length - 1 ? ["OR"] : []), ...key),
    text(address),
  ]);
}

function keysFor(folder: OpenFolder, { terms = [], query, from, to, subject, party, unreadOnly }: Criteria) {
  const match = (key: string, value = "") => {
    const words = value.replace(/\p{Cc}+/gu, " ").trim();
    return words ? [atom(key), text(words)] : [];
  };
  const isGmails = folder.connection.isGmail && query?.trim();
  return [
    ...atoms("UNDELETED", ...(unreadOnly ? ["UNSEEN"] : [])),
    ...match("FROM", from),
    ...match("TO", to),
    ...match("SUBJECT", subject),
    ...(party ? partyKeys(party) : []),
    ...(isGmails ? match("X-GM-RAW", query) : terms.flatMap((term) => match("TEXT", term))),
  ];
}

/** IMAP compares whole days, in a zone of the server's choice. A margin of two days is beyond any doubt. */
function daysOf({ since, until }: Criteria, margin: number): Argument[] {
  const day = (key: string, time: number) =>
    atoms(key, formatDate(new Date(Math.min(Math.max(time, 2 * DAY), LAST_DAY))) ?? "");
  return [
    ...(since === undefined || since - margin < 2 * DAY ? [] : day("SINCE", since - margin)),
    ...(until === undefined ? [] : day("BEFORE", until + margin)),
  ];
}

/** Asks for the exact times only of the matches near the ends of the period. */
async function withinPeriod(folder: OpenFolder, uids: number[], criteria: Criteria): Promise<number[]> {
  const { since = Number.NEGATIVE_INFINITY, until = Number.POSITIVE_INFINITY } = criteria;
  const core = daysOf(criteria, -2 * DAY);
  if (core.length === 0 || uids.length === 0) return uids;
  const certain = new Set(await folder.search(core));
  const doubtful = uids.filter((uid) => !certain.has(uid));
  for (const [uid, row] of await folder.fetch(doubtful, [ARRIVAL.item]))
    if (arrivalOf(row) >= since && arrivalOf(row) < until) certain.add(uid);
  return uids.filter((uid) => certain.has(uid));
}

async function sortHere(folder: OpenFolder, uids: number[], order: Order): Promise<number[]> {
  const { item, keyOf, isReversed } = ORDERINGS[order];
  const byEntry = order === "oldest" ? uids : uids.toReversed();
  const chosen = byEntry.slice(0, MOST_SORTED_HERE);
  const { rows } = await fetchReadable(folder, chosen, [item]);
  const sorted = chosen
    .map((uid) => ({ uid, key: keyOf(rows.get(uid) ?? { position: 0, items: new Map() }) }))
    .sort((a, b) => (a.key === b.key ? a.uid - b.uid : a.key < b.key ? -1 : 1))
    .map(({ uid }) => uid);
  return (isReversed ? sorted.reverse() : sorted).concat(byEntry.slice(MOST_SORTED_HERE));
}

async function matchesInOrder(folder: OpenFolder, criteria: Criteria, order: Order): Promise<number[]> {
  const { sortKey, isReversed } = ORDERINGS[order];
  const keys = [...keysFor(folder, criteria), ...daysOf(criteria, 2 * DAY)];
  const sorted =
    folder.connection.has("SORT") && !folder.connection.isUidOnly
      ? await folder.sort(sortKey, keys).catch(unlessRefused)
      : null;
  // The server's REVERSE would leave mail of the same second oldest first.
  if (sorted) return withinPeriod(folder, isReversed ? sorted.reverse() : sorted, criteria);
  return sortHere(folder, await withinPeriod(folder, await folder.search(keys), criteria), order);
}

export async function list(
  folder: OpenFolder,
  criteria: Criteria,
  { order, offset, limit }: { order: Order; offset: number; limit: number },
) {
  const uids = await matchesInOrder(folder, criteria, order);
  return {
    messages: publicly(await describe(folder, uids.slice(offset, offset + limit))),
    total: uids.length,
  };
}
