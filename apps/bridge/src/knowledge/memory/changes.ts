// An edit as the short phrases that changed. They reach drafts for other people, so they hold no more than that.

import { judge } from "@agentmail/reader/guard";
import { createMasker } from "@agentmail/reader/masker";
import { KINDS, type Kind } from "@agentmail/reader/masker/match";
import { diffArrays } from "diff";
import type { Change, Learned } from "../../store/lessons.ts";
import { UNSPACED } from "../../store/search-index.ts";

const LONGEST_TEXT = 20_000;
const LONGEST_PHRASE = 120;
const MOST_CHANGES = 8;
/** Of one edit's phrases together, or they could add up to the message. */
const MOST_CHARACTERS = 300;
/** In words. It bounds the time of the comparison, which runs inside a transaction. */
const MOST_EDITS = 600;
/** Changes with no more unchanged words between them are one phrase. */
const BRIDGED_WORDS = 1;

const IN_WORDS: Record<Kind, string> = {
  EMAIL: "an email address",
  IBAN: "an IBAN",
  TAX_CODE: "a tax code",
  VAT: "a VAT number",
  CARD: "a card number",
  PHONE: "a phone number",
};
const PLACEHOLDER = new RegExp(`\\[(${KINDS.join("|")})_\\d+\\]`, "g");
/** A line's end counts as a word, so that a greeting and the sentence under it are told apart. */
const WORD = new RegExp(`\\n|(?:${UNSPACED.source}|(?:(?!${UNSPACED.source})\\S)+) ?`, "gu");

const phraseOf = (words: string[]) =>
  words
    .join("")
    .replace(PLACEHOLDER, (_, kind: Kind) => `(${IN_WORDS[kind]})`)
    .replace(/\s+/g, " ")
    .trim();

/** Undefined if too much differs. */
function changesBetween(before: string[], after: string[]): Change[] | undefined {
  const comparator = (one: string, other: string) => one.trim() === other.trim();
  const parts = diffArrays(before, after, { comparator, maxEditLength: MOST_EDITS });
  if (!parts) return undefined;
  const runs: Record<keyof Change, string[]>[] = [{ before: [], after: [] }];
  for (const [at, { added, removed, value }] of parts.entries()) {
    const run = runs.at(-1) ?? { before: [], after: [] };
    const isOpen = run.before.length + run.after.length > 0;
    const isBridged =
      isOpen && value.length <= BRIDGED_WORDS && at < parts.length - 1 && !value.includes("\n");
    if (removed || (!added && isBridged)) run.before.push(...value);
    if (added || (!removed && isBridged)) run.after.push(...value);
    if (!added && !removed && !isBridged) runs.push({ before: [], after: [] });
  }
  return runs
    .map((run) => ({ before: phraseOf(run.before), after: phraseOf(run.after) }))
    .filter((change) => change.before !== change.after);
}

/** Where not all fit, the shortest stay: they are about wording, and the long ones about the matter. */
function shortOnes(changes: Change[]): Change[] {
  const lengthOf = ({ before, after }: Change) => Math.max(before.length, after.length);
  let room = MOST_CHARACTERS;
  const kept = changes
    .toSorted((one, other) => lengthOf(one) - lengthOf(other))
    .slice(0, MOST_CHANGES)
    .filter((change) => {
      room -= lengthOf(change);
      return room >= 0 && lengthOf(change) <= LONGEST_PHRASE;
    });
  return changes.filter((change) => kept.includes(change));
}

/** Undefined if no word changed. */
export function describeEdit(before: string, after: string, region?: string): Learned | undefined {
  // Values are taken out first, because a phrase could hold a piece of one that no masker would know later.
  const keys: string[] = [];
  const numberOf = (_kind: string, key: string) => keys.indexOf(key) + 1 || keys.push(key);
  const { mask } = createMasker({ numberOf, valueOf: () => undefined }, { region });
  const wordsOf = (text: string) =>
    mask(text.slice(0, LONGEST_TEXT))
      .replace(/\s+/g, (space) => (space.includes("\n") ? "\n" : " "))
      .match(WORD) ?? [];
  const [drafted, sent] = [wordsOf(before), wordsOf(after)];
  const all = changesBetween(drafted, sent);
  if (all?.length === 0) return undefined;
  // A draft may repeat what a stranger wrote, and that may be why the owner struck it out.
  const changes = !all || judge(before.slice(0, LONGEST_TEXT)).reasons.length > 0 ? [] : shortOnes(all);
  const count = (words: string[]) => words.filter((word) => word !== "\n").length;
  const rewritten = changes.length !== all?.length;
  return { kind: "edit", changes, rewritten, words_before: count(drafted), words_after: count(sent) };
}
