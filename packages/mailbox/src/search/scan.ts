// Opens a mailbox's mail in turn. There is no index, because one would be plaintext.
import { BODY_PART, CryptoError, type Keyring, SUMMARY_PART, skimEnvelope } from "@agentmail/crypto";
import { type Copy, isBridgeHandle, LIMITS, type Position } from "@agentmail/protocol";
import { decodeBody, decodeSummary } from "../content.ts";
import { trimmedOf } from "../inspect.ts";
import type { Mailbox } from "../mailbox.ts";
import { matchesAll } from "./query.ts";

/** Between two pauses, which is about a quarter of a millisecond of work. */
const SLICE_COST = 8_000;
/** What opening a message costs, in bytes of text that take as long. */
const OPENING_COST = 8_000;
/** Of the bodies that one query brings. */
const BATCH_BYTES = 512 * 1024;

export interface Scan {
  terms: readonly string[];
  from: string | undefined;
  before: Position | undefined;
  limit: number;
}

/** Unverified: it says only which mail is worth verifying, and nothing that it opens is shown. */
function seemsToMatch(
  mailbox: Mailbox,
  keyring: Keyring,
  terms: readonly string[],
  copy: Copy,
  body: Uint8Array | undefined,
) {
  try {
    const openPart = skimEnvelope(mailbox.primitives, copy.head, keyring, {
      recipient: copy.outgoing ? null : mailbox.handle,
      sealedKey: copy.sealedKey,
    });
    const isBridged = isBridgeHandle(copy.from);
    const { subject, attachments, outside } = decodeSummary(openPart(SUMMARY_PART, copy.summary), {
      isBridged,
    });
    return matchesAll(terms, [
      subject,
      body ? decodeBody(openPart(BODY_PART, body)) : "",
      ...(outside?.attachments ?? attachments).map(({ name }) => name),
    ]);
  } catch (error) {
    if (error instanceof CryptoError) return false;
    throw error;
  }
}

const isFrom = (from: string | undefined, copy: Copy) => from === undefined || copy.from === from;

interface Batch {
  copies: Copy[];
  /** Of those from the wanted sender. */
  bodies: Map<string, Uint8Array>;
  isLast: boolean;
}

async function fetchBatch(
  { postOffice }: Mailbox,
  from: string | undefined,
  before: Position | undefined,
): Promise<Batch> {
  const listed = await postOffice.list({ name: "all" }, LIMITS.pageSize + 1, before);
  const isWanted = (copy: Copy) => isFrom(from, copy);
  let bytes = 0;
  const copies = listed.slice(0, LIMITS.pageSize).filter((copy) => {
    bytes += isWanted(copy) ? copy.bodyBytes : 0;
    return bytes <= BATCH_BYTES || copy === listed[0];
  });
  const ids = copies.filter(isWanted).map(({ id }) => id);
  const bodies = ids.length > 0 ? await postOffice.fetchBodies(ids) : new Map();
  return { copies, bodies, isLast: copies.length === listed.length };
}

/** Newest first, until it has `limit` matches or has spent its budget. `rest` is where it would go on. */
export async function scan(mailbox: Mailbox, keyring: Keyring, { terms, from, before, limit }: Scan) {
  const matches: Copy[] = [];
  const spent = { messages: 0, bytes: 0, slice: 0 };
  let next: Promise<Batch> | undefined = fetchBatch(mailbox, from, before);
  while (next) {
    const { copies, bodies, isLast }: Batch = await next;
    const last = copies.at(-1);
    // The next one travels while this one is opened, and may never be awaited.
    next = last && !isLast ? fetchBatch(mailbox, from, { seq: last.seq }) : undefined;
    next?.catch(() => {});

    for (const copy of copies) {
      const body = bodies.get(copy.id);
      spent.messages++;
      if (body || (trimmedOf(copy) === "body" && isFrom(from, copy))) {
        spent.bytes += copy.bodyBytes;
        spent.slice += copy.bodyBytes + OPENING_COST;
        if (seemsToMatch(mailbox, keyring, terms, copy, body)) matches.push(copy);
      }
      if (isLast && copy === last) break;
      const exhausted = spent.messages >= LIMITS.searchMessages || spent.bytes >= LIMITS.searchBytes;
      if (exhausted || matches.length === limit) return { matches, rest: copy.seq };
      if (spent.slice >= SLICE_COST) {
        spent.slice = 0;
        await mailbox.pause?.();
      }
    }
  }
  return { matches, rest: undefined };
}
