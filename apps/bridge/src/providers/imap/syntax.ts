// The pieces of IMAP commands and answers. Text from outside enters a command only through `text`.

import { asBuffer } from "@agentmail/reader/bytes";
import type { ImapAttribute, ImapAttributeNode, ImapResponse } from "imapflow";

export type Argument = ImapAttributeNode | Argument[];

export const atom = (value: string): ImapAttributeNode => ({ type: "ATOM", value });
export const atoms = (...values: string[]) => values.map(atom);
export const sequence = (value: string): ImapAttributeNode => ({ type: "SEQUENCE", value });
export const literal = (bytes: Uint8Array): ImapAttributeNode => ({
  type: "LITERAL",
  value: asBuffer(bytes),
});

/** Quoted if it is plain ASCII, and else counted, so that no content can end it early. */
export function text(value: string): ImapAttributeNode {
  return /^[ -~]*$/.test(value)
    ? { type: "STRING", value }
    : literal(Buffer.from(value.replaceAll("\0", "")));
}

/** The first bytes of a section, without marking the message read. */
export function peek(section: ImapAttribute[], bytes: number): ImapAttributeNode {
  return { type: "ATOM", value: "BODY.PEEK", section, partial: [0, bytes] };
}

export const ascending = (a: number, b: number) => a - b;

/** As many as keep a command within the 8,192 bytes of RFC 7162, section 4. */
export const UIDS_PER_COMMAND = 500;

export function uidSet(uids: readonly number[]): ImapAttributeNode {
  const runs: [number, number][] = [];
  for (const uid of uids.toSorted(ascending)) {
    const run = runs.at(-1);
    if (run && uid <= run[1] + 1) run[1] = uid;
    else runs.push([uid, uid]);
  }
  return sequence(runs.map(([first, last]) => (first === last ? first : `${first}:${last}`)).join(","));
}

/** Stops at `limit`, since a server can name billions in a few bytes. */
export function expandSet(set: string, limit: number): number[] {
  const uids: number[] = [];
  for (const run of set.split(",")) {
    const ends = run.split(":").map(Number);
    for (let uid = Math.min(...ends); uid <= Math.max(...ends) && uids.length < limit; uid++) uids.push(uid);
  }
  return uids;
}

export const stringOf = (attribute: ImapAttribute | undefined) => String(attribute?.value ?? "");
export const listOf = (attribute: ImapAttribute | undefined) => (Array.isArray(attribute) ? attribute : []);
export const stringsOf = (attribute: ImapAttribute | undefined) => listOf(attribute).map(stringOf);

export function bytesOf(attribute: ImapAttribute | undefined): Buffer {
  return Buffer.isBuffer(attribute?.value) ? attribute.value : Buffer.from(stringOf(attribute));
}

/** Every number in a tree of them. */
export function numbersIn(attribute: ImapAttribute | undefined): number[] {
  if (Array.isArray(attribute)) return attribute.flatMap(numbersIn);
  const number = Number(stringOf(attribute));
  return Number.isInteger(number) && number > 0 ? [number] : [];
}

/** A list of names and values in turn. A section counts under its bare name, `BODY`. */
export function pairsOf(attribute: ImapAttribute | undefined): Map<string, ImapAttribute> {
  const items = listOf(attribute);
  const pairs = new Map<string, ImapAttribute>();
  for (let at = 0; at < items.length; at += 2)
    pairs.set(stringOf(items[at]).toUpperCase(), items[at + 1] ?? null);
  return pairs;
}

/** The bracketed code of a status response, and its values. */
export function codeOf(response: ImapResponse | undefined): [name: string, ...values: string[]] {
  const [name = "", ...values] = stringsOf(response?.attributes?.[0]?.section);
  return [name.toUpperCase(), ...values];
}
