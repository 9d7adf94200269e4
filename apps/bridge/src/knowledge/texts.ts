// The text of knowledge files, kept in memory while a file is unchanged. None of it is written to disk.

import type { Reader } from "@agentmail/reader";
import { WARNINGS } from "@agentmail/reader/warnings";
import type { Bridge } from "../core/bridge.ts";
import type { MailAccount } from "../core/mail-account.ts";
import { readFound } from "./files.ts";
import { isReadable } from "./kinds.ts";
import { type Passage, passagesOf } from "./passages.ts";
import type { FoundFile } from "./walk.ts";
import { wordsOf } from "./words.ts";

/** In characters, which with their words come to some 50 MB. */
const ROOM = 12_000_000;
/** What a passage costs beside its text, as so many characters. */
const PER_PASSAGE = 60;

const ONLY_ATTACHED = "A file of this kind is not read. It can be attached.";

const LOSSES: string[] = [WARNINGS.cut, WARNINGS.noTextLayer, WARNINGS.undecodable];

export interface KnownText {
  /** Empty if it has none, which `warnings` then explains. */
  text: string;
  warnings: string[];
  /** False if some or all of the file could not be read. */
  isComplete: boolean;
  passages: (Passage & { words: string })[];
}

/** Text is masked whole, before it is cut: half an IBAN would pass the masker. */
export type Masking = Pick<MailAccount, "id" | "masked" | "region" | "mask">;

/** The one that was used longest ago comes first. */
const caches = new WeakMap<Reader, Map<string, KnownText>>();

const costOf = ({ text, passages }: KnownText) => text.length + (passages.length + 10) * PER_PASSAGE;

const keyOf = ({ path, version }: FoundFile, masking?: Masking) =>
  JSON.stringify([path, version, masking?.masked && [masking.id, masking.region]].filter(Boolean));

function keep(cache: Map<string, KnownText>, key: string, known: KnownText): void {
  cache.set(key, known);
  let used = [...cache.values()].reduce((sum, each) => sum + costOf(each), 0);
  for (const [oldKey, old] of cache) {
    if (used <= ROOM) return;
    cache.delete(oldKey);
    used -= costOf(old);
  }
}

/** Spreadsheets and stock programs also save their tables as .txt. */
async function withCells({ contentType }: FoundFile, text: string): Promise<string> {
  if (contentType !== "text/plain") return text;
  const { csvToText, seemsCsv } = await import("@agentmail/reader/files/csv");
  return seemsCsv(text) ? csvToText(text) : text;
}

export const isAtHand = ({ reader }: Pick<Bridge, "reader">, file: FoundFile, masking?: Masking) =>
  caches.get(reader)?.has(keyOf(file, masking)) ?? false;

/** `file` must have been found just now. Errors call it `name`. */
export async function textOf(
  { reader }: Pick<Bridge, "reader">,
  file: FoundFile,
  name: string,
  masking?: Masking,
): Promise<KnownText> {
  if (!isReadable(file.path)) return { text: "", warnings: [ONLY_ATTACHED], isComplete: true, passages: [] };
  const cache = caches.get(reader) ?? new Map<string, KnownText>();
  caches.set(reader, cache);
  const key = keyOf(file, masking);
  const kept = cache.get(key);
  if (kept) {
    cache.delete(key);
    cache.set(key, kept);
    return kept;
  }
  const { text: plain, warnings } = await reader.text(await readFound(file, name));
  const unmasked = await withCells(file, plain ?? "");
  const text = masking ? masking.mask(unmasked) : unmasked;
  const passages = passagesOf(text).map((passage) => ({
    ...passage,
    words: wordsOf(text.slice(passage.start, passage.end)),
  }));
  const isComplete = plain !== null && !warnings.some((warning) => LOSSES.includes(warning));
  const known = { text, warnings, isComplete, passages };
  // On a quieter machine it may succeed.
  if (!warnings.includes(WARNINGS.tooCostly)) keep(cache, key, known);
  return known;
}
