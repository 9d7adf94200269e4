// What a search compares: text as a row of plain words, and what to look for in such a row.
import { fold } from "@agentmail/mailbox";
import { UNSPACED } from "../store/search-index.ts";

/** Of one query. A whole email has more, and its start says what it is about. */
const MOST_NEEDLES = 400;
const LONGEST_QUERY = 20_000;
const SHORTEST_STEMMED = 4;
/** From this length on a stem may lie inside a word, as in German compounds. */
const SHORTEST_INNER = 5;

/** Letters and digits part, so that AB-1234, AB 1234 and AB1234 are the same two words. */
const WORD = /[\p{L}\p{M}]+|\p{N}+/gu;
/** Words that only punctuation holds together, as in a part number. */
const TERM = /[\p{L}\p{M}\p{N}]+(?:[-‐-–_./,][\p{L}\p{M}\p{N}]+)*/gu;
const ENDING = /(?:e[ns]|[aeinosаеиыуя])$/;

const hasDigit = (text: string) => /\p{N}/u.test(text);
const isUnspaced = (word: string) => word.search(UNSPACED) === 0;

const termsOf = (text: string): string[][] =>
  (fold(text).replace(UNSPACED, " $& ").match(TERM) ?? []).map((term) => term.match(WORD) ?? []);

/** With a space on either side of each. A part number comes once more, run together. */
export function wordsOf(text: string): string {
  const terms = termsOf(text);
  const joined = terms.filter((words) => words.length > 1).map((words) => words.join(""));
  return ` ${[...terms.flat(), ...joined.filter(hasDigit)].join(" ")} `;
}

function needlesOfWord(word: string): string[] {
  if (word.length < SHORTEST_STEMMED || hasDigit(word)) return [` ${word} `];
  const stem = word.slice(0, SHORTEST_STEMMED - 1) + word.slice(SHORTEST_STEMMED - 1).replace(ENDING, "");
  return [` ${word} `, stem.length < SHORTEST_INNER ? ` ${stem}` : stem];
}

function needlesOfTerm(words: string[]): string[] {
  const [joined, spaced] = [words.join(""), words.join(" ")];
  if (!hasDigit(joined)) return words.flatMap(needlesOfWord);
  // The last finds a family of parts by the start of its numbers.
  return words.length === 1 ? [` ${joined} `] : [` ${spaced} `, ` ${joined} `, ` ${spaced}`];
}

/** Pieces of what `wordsOf` gives. The more of them a text has, and the rarer, the better it matches. */
export function needlesOf(query: string): string[] {
  const terms = termsOf(query.slice(0, LONGEST_QUERY));
  const isCharacter = (at: number) => isUnspaced(terms[at]?.[0] ?? "");
  const needles = terms.flatMap((words, at) => {
    const next = terms[at + 1];
    const pair = next ? [` ${[...words, ...next].join(" ")} `] : [];
    // Among others of its script, one character says too little.
    const isInRun = isCharacter(at) && (isCharacter(at - 1) || isCharacter(at + 1));
    return isInRun ? pair : [...needlesOfTerm(words), ...pair];
  });
  const all = [...new Set(needles)];
  if (all.length <= MOST_NEEDLES) return all;
  // A part number counts wherever in a long letter it stands.
  const numbers = terms.filter((words) => hasDigit(words.join(""))).flatMap(needlesOfTerm);
  return [...new Set([...[...new Set(numbers)].slice(0, MOST_NEEDLES / 2), ...all])].slice(0, MOST_NEEDLES);
}
