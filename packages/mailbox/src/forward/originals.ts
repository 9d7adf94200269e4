// Takes a body apart into its text and the messages that it forwards. Nothing here is verified.
import {
  BODY_PART,
  type Carried,
  CryptoError,
  decodeForward,
  HASH_BYTES,
  type Header,
} from "@agentmail/crypto";
import { isHumanHandle, LIMITS, readHeader } from "@agentmail/protocol";
import { decodeBody, decodeSummary, type Summary } from "../content.ts";
import { inlineAmong } from "../files/listing.ts";

export interface Original {
  carried: Carried;
  /** Null where it is not well formed. */
  claimed: { header: Header; summary: Summary; text: string } | null;
}

interface SplitBody {
  text: string;
  /** The message that was forwarded, then the one that that forwarded, and so on. */
  originals: Original[];
}

const isForward = ({ kind, flags }: Header) => kind === "mail" && flags.includes("forward");

export const humansIn = ({ sender, recipients }: Header) =>
  [sender, ...recipients].map(({ handle }) => handle).filter(isHumanHandle);

export function unlessMalformed<Value>(read: () => Value): Value | null {
  try {
    return read();
  } catch (error) {
    if (error instanceof CryptoError) return null;
    throw error;
  }
}

function originalsIn(
  carried: Carried,
  relay: string,
  room: number,
  forwarder?: Header["sender"],
): Original[] {
  const header = readHeader(carried.head.header, relay, forwarder);
  const summary = decodeSummary(carried.summary, { isBridged: header.kind === "bridged" });
  const inline = inlineAmong(summary.attachments).length;
  if (
    carried.head.partHashes.length !== (BODY_PART + 1 + inline) * HASH_BYTES ||
    header.files.length > summary.attachments.length - inline ||
    header.recipients.length > LIMITS.teamRecipients ||
    carried.summary.length > LIMITS.summaryBytes
  ) {
    throw new CryptoError("MALFORMED", "the original is not one that a relay takes");
  }
  const { text, originals } = splitBody(header, carried.body, relay, room - 1);
  return [{ carried, claimed: { header, summary, text } }, ...originals];
}

/** Throws a CryptoError unless the sender's own text can be read. `relay` is the reader's. */
export function splitBody(
  header: Header,
  body: Uint8Array,
  relay: string,
  room: number = LIMITS.forwardDepth,
): SplitBody {
  const { note, original } = isForward(header) ? decodeForward(body) : { note: body, original: undefined };
  if (note.length > LIMITS.bodyBytes || (original && room === 0))
    throw new CryptoError("MALFORMED", "the body is over its limit");
  const text = decodeBody(note);
  if (!original) return { text, originals: [] };
  return { text, originals: originalsOf(original, relay, room, header.sender) };
}

export const originalsOf = (
  carried: Carried,
  relay: string,
  room: number = LIMITS.forwardDepth,
  forwarder?: Header["sender"],
): Original[] =>
  unlessMalformed(() => originalsIn(carried, relay, room, forwarder)) ?? [{ carried, claimed: null }];

/** What a search looks through. */
export const textsOf = (text: string, originals: readonly Original[] = []) => [
  text,
  ...originals.flatMap(({ claimed }) => (claimed ? [claimed.text, claimed.summary.subject] : [])),
];
