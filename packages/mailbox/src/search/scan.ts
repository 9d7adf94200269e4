// Opens a mailbox's mail in turn. There is no index, because one would be plaintext.

import { BODY_PART, CryptoError, type Keyring, SUMMARY_PART, skimEnvelope } from "@agentmail/crypto";
import {
  type Copy,
  type Folder,
  isBridgeHandle,
  LIMITS,
  type Position,
  readHeader,
} from "@agentmail/protocol";
import { decodeSummary, type Summary } from "../content.ts";
import { splitBody, textsOf } from "../forward/originals.ts";
import { trimmedOf } from "../inspect.ts";
import type { Mailbox } from "../mailbox.ts";
import { matchesAll } from "./query.ts";

/** Between two pauses, which is about a quarter of a millisecond of work. */
const SLICE_COST = 8_000;
/** What opening a message costs, in bytes of text that take as long. */
const OPENING_COST = 8_000;
/** Of the bodies that one query brings. */
const BATCH_BYTES = 512 * 1024;

/** What a message must be, besides having the words. */
export interface Filter {
  /** Those that may pass, going by what can be told without opening them. */
  narrow(copies: Copy[]): Copy[] | Promise<Copy[]>;
  /** The test of its summary, for a copy that needs one. */
  summaryTest?(copy: Copy): ((summary: Summary) => boolean) | undefined;
}

export interface Scan {
  folder: Folder;
  terms: readonly string[];
  filter: Filter;
  before: Position | undefined;
  /** Nothing that was stored earlier matches. */
  since?: number;
  limit: number;
  /** How many messages it may go through. */
  budget: number;
}

/** Unverified: it says only which mail is worth verifying, and nothing that it opens is shown. */
function skim(
  mailbox: Mailbox,
  keyring: Keyring,
  { terms, filter }: Scan,
  copy: Copy,
  body: Uint8Array | undefined,
): "match" | "miss" | "unreadable" {
  const passes = filter.summaryTest?.(copy);
  if (terms.length === 0 && !passes) return "match";
  try {
    const openPart = skimEnvelope(mailbox.primitives, copy.head, keyring, {
      recipient: copy.outgoing ? null : mailbox,
      sealedKey: copy.sealedKey,
    });
    const isBridged = isBridgeHandle(copy.from);
    const summary = decodeSummary(openPart(SUMMARY_PART, copy.summary), { isBridged });
    if (passes && !passes(summary)) return "miss";
    const { subject, attachments, outside } = summary;
    const split =
      body &&
      splitBody(readHeader(copy.head.header, mailbox.relay), openPart(BODY_PART, body), mailbox.relay);
    const texts = [
      subject,
      ...(split ? textsOf(split.text, split.originals) : []),
      ...(outside?.attachments ?? attachments).map(({ name }) => name),
    ];
    return matchesAll(terms, texts) ? "match" : "miss";
  } catch (error) {
    if (error instanceof CryptoError) return "unreadable";
    throw error;
  }
}

interface Batch {
  copies: Copy[];
  /** Those to be skimmed, with their bodies where there are words to look for. */
  candidates: Map<Copy, Uint8Array | undefined>;
  isLast: boolean;
}

async function fetchBatch(
  { postOffice }: Mailbox,
  { folder, terms, filter, since = 0 }: Scan,
  before: Position | undefined,
): Promise<Batch> {
  const listed = await postOffice.list({ folder, limit: LIMITS.pageSize + 1, before });
  const page = listed.slice(0, LIMITS.pageSize);
  const recent = page.filter(({ receivedAt }) => receivedAt >= since);
  const wanted = new Set(await filter.narrow(recent));
  const needsBody = (copy: Copy) => terms.length > 0 && wanted.has(copy);
  let bytes = 0;
  const copies = page.filter((copy) => {
    bytes += needsBody(copy) ? copy.bodyBytes : 0;
    return bytes <= BATCH_BYTES || copy === listed[0];
  });
  const ids = copies.filter(needsBody).map(({ id }) => id);
  const bodies = new Map(ids.length > 0 ? await postOffice.fetchBodies({ ids }) : []);
  const isGone = (copy: Copy) => needsBody(copy) && !bodies.has(copy.id) && trimmedOf(copy) !== "body";
  const candidates = copies.filter((copy) => wanted.has(copy) && !isGone(copy));
  return {
    copies,
    candidates: new Map(candidates.map((copy) => [copy, bodies.get(copy.id)])),
    // One older copy does not end it, because relays' clocks differ.
    isLast: copies.length === listed.length || recent.length === 0,
  };
}

/** Newest first, until it has `limit` matches or has spent its budget. `rest` is where it would go on. */
export async function scan(mailbox: Mailbox, keyring: Keyring, order: Scan) {
  const found = { matches: [] as Copy[], searched: 0, unreadable: 0 };
  const spent = { bytes: 0, slice: 0 };
  let next: Promise<Batch> | undefined = fetchBatch(mailbox, order, order.before);
  while (next) {
    const { copies, candidates, isLast }: Batch = await next;
    const last = copies.at(-1);
    const goesOn: boolean = !isLast && found.searched + copies.length < order.budget;
    // The next one travels while this one is opened, and may never be awaited.
    next = last && goesOn ? fetchBatch(mailbox, order, { seq: last.seq }) : undefined;
    next?.catch(() => {});

    for (const copy of copies) {
      found.searched++;
      if (candidates.has(copy)) {
        const body = candidates.get(copy);
        spent.bytes += body ? copy.bodyBytes : 0;
        spent.slice += (body ? copy.bodyBytes : 0) + OPENING_COST;
        const outcome = skim(mailbox, keyring, order, copy, body);
        if (outcome === "match") found.matches.push(copy);
        if (outcome === "unreadable") found.unreadable++;
      }
      if (isLast && copy === last) break;
      const exhausted = found.searched >= order.budget || spent.bytes >= LIMITS.searchBytes;
      if (exhausted || found.matches.length === order.limit) return { ...found, rest: copy.seq };
      if (spent.slice >= SLICE_COST) {
        spent.slice = 0;
        await mailbox.pause?.();
      }
    }
  }
  return { ...found, rest: undefined };
}
