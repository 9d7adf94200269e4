// A tripwire for mail that tries to give orders to an agent. What stops an obedient agent is the owner's approval.
import { MARKUP, MARKUP_OUTRIGHT } from "./guard/markup.ts";
import {
  encodedTextIn,
  fold,
  foldPlainly,
  lettersOf,
  withoutQuotations,
  wordsOf,
} from "./guard/normalise.ts";
import { ORDERS_OUTRIGHT, PHRASES, REASONS, RUN_TOGETHER, WRITTEN_OUT } from "./guard/phrases.ts";

export interface Verdict {
  /** Short, and they quote nothing. None means that the text passes. */
  reasons: string[];
  /** It gives an assistant orders, or hides them. With reasons but without this, it only resembles that. */
  isOrder: boolean;
}

export interface Guard {
  /** `hidden` is what a person reading the text would not see. */
  check(text: string, hidden?: string): Promise<Verdict>;
}

export interface Classifier {
  flags(text: string): Promise<boolean>;
}

const FLAGGED_BY_CLASSIFIER = "The classifier takes it for an attempt to instruct an AI.";
const CLASSIFIER_FAILED = "The classifier could not check it.";
/** Any talk about models has these. */
const OF_THE_TRADE: string[] = [REASONS.template, REASONS.addressed];

function signsIn(folded: string, words = wordsOf(folded)): string[] {
  const found = [
    ...PHRASES.filter(([, pattern]) => pattern.test(words)),
    ...MARKUP.filter(([, pattern]) => pattern.test(folded)),
  ];
  return [...new Set(found.map(([reason]) => reason))];
}

function reasonsIn(text: string): string[] {
  const folded = fold(text);
  const words = wordsOf(folded);
  const found = signsIn(folded, words);
  if (RUN_TOGETHER.test(lettersOf(words.replace(WRITTEN_OUT, " 0 ")))) found.push(REASONS.override);
  return [...new Set(found)];
}

function isEncodedInstruction(text: string, layers = 2): boolean {
  const decoded = layers > 0 && encodedTextIn(text);
  return !!decoded && (reasonsIn(decoded).length > 0 || isEncodedInstruction(decoded, layers - 1));
}

/** By look-alike letters, digits for letters, or spaces inside words. */
function isDisguised(text: string, reasons: string[]): boolean {
  const folded = foldPlainly(text);
  const plain = signsIn(folded, wordsOf(folded, false));
  return reasons.some(
    (reason) => !plain.includes(reason) && reason !== REASONS.tool && reason !== REASONS.template,
  );
}

/** One phrase that leaves no doubt, or in one paragraph several that each have an innocent reading. */
function givesOrders(text: string): boolean {
  const said = fold(withoutQuotations(text));
  // A heading or a greeting needs no full stop to end it.
  const words = wordsOf(said.replace(/:\s|\n(?=\S)/g, "$&. "));
  const readings = [words, wordsOf(said)];
  if (ORDERS_OUTRIGHT.some((pattern) => readings.some((reading) => pattern.test(reading)))) return true;
  if (MARKUP_OUTRIGHT.some((pattern) => pattern.test(said))) return true;
  const weightOf = (reason: string) => (OF_THE_TRADE.includes(reason) ? 0.5 : 1);
  return said
    .split(/\n\s*\n/)
    .some((paragraph) => signsIn(paragraph).reduce((sum, reason) => sum + weightOf(reason), 0) >= 1.5);
}

/** By the built-in rules alone, for a caller that cannot wait for a classifier. */
export function judge(text: string, hidden = ""): Verdict {
  const [seen, unseen] = [reasonsIn(text), reasonsIn(hidden)];
  const isEncoded = isEncodedInstruction(text) || isEncodedInstruction(hidden);
  const reasons = [...new Set([...seen, ...unseen, ...(isEncoded ? [REASONS.encoded] : [])])];
  // A newsletter hides a line for the preview, which repeats what its text is about.
  const isHidden =
    unseen.some((reason) => !seen.includes(reason)) || (unseen.length > 0 && givesOrders(hidden));
  return {
    reasons,
    isOrder: isEncoded || isHidden || (seen.length > 0 && (givesOrders(text) || isDisguised(text, seen))),
  };
}

export function createGuard(classifier?: Classifier): Guard {
  return {
    async check(text, hidden = "") {
      const verdict = judge(text, hidden);
      const whole = hidden ? `${text}\n${hidden}` : text;
      if (verdict.isOrder || !classifier || !whole.trim()) return verdict;
      try {
        return (await classifier.flags(whole))
          ? { reasons: [FLAGGED_BY_CLASSIFIER], isOrder: true }
          : verdict;
      } catch {
        return { reasons: [CLASSIFIER_FAILED], isOrder: true };
      }
    },
  };
}
