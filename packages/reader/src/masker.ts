import { MailError } from "@agentmail/protocol";
import { findCards, findIbans } from "./masker/accounts.ts";
import { findEmails, findPhones } from "./masker/contacts.ts";
import { KnownValues } from "./masker/known-values.ts";
import { type Finder, KINDS, type Kind, type Match } from "./masker/match.ts";
import { findLabelledVatNumbers, findTaxCodes, findVatNumbers } from "./masker/tax-numbers.ts";

export interface Placeholders {
  /** The same number for the same kind and `key`, ever after. `value` is kept from the first call. */
  numberOf(kind: string, key: string, value: string): number;
  valueOf(kind: string, number: number): string | undefined;
  /** Which values have been put back into a text, for later maskers. */
  restored?: {
    add(kind: string, number: number): void;
    list(kind: string): { number: number; value: string }[];
  };
}

export interface Masker {
  /** Once for each text: it defuses every placeholder that it is given, its own too. */
  mask(text: string): string;
  restore(text: string): string;
}

/** The surest first: a later one doesn't see what an earlier one took. */
const FINDERS: [Kind, Finder][] = [
  ["EMAIL", findEmails],
  ["IBAN", findIbans],
  ["TAX_CODE", findTaxCodes],
  ["VAT", findVatNumbers],
  ["VAT", findLabelledVatNumbers],
  ["CARD", findCards],
  ["PHONE", findPhones],
];
const PLACEHOLDER = new RegExp(`\\[(${KINDS.join("|")})_(\\d+)\\]`, "g");
/** Wider than what `restore` takes, because a model tidies what it copies. */
const LOOKALIKE = new RegExp(
  `[[［【]\\s{0,3}(${KINDS.join("|")})\\\\?[_＿](\\d{1,20})(?:\\s{0,3}\\\\?[\\]］】])?`,
  "gi",
);
/** For one text. Each takes tens of microseconds on the caller's thread, and a sender can ask for millions. */
const MOST_LOOK_UPS = 20_000;
/** For one text. Each is stored for good, on the caller's thread. */
const MOST_VALUES = 10_000;
const TAKEN = "\0";

/** An address is recognised wherever it stands. */
const dependsOnContext = (kind: string) => kind !== "EMAIL";
const placeholderOf = (kind: string, number: number) => `[${kind}_${number}]`;

/** Wide digits, odd spaces and dashes as plain ones, with every position kept. */
const plainly = (text: string) =>
  text
    .replace(/[\u00a0\u2007\u2009\u202f]/g, " ")
    .replace(/[\u2010-\u2013]/g, "-")
    .replace(/[＋０-９＠]/g, (wide) => wide.normalize("NFKC"));

function replaceMatches<Found extends Pick<Match, "start" | "length">>(
  text: string,
  matches: Found[],
  replacement: (match: Found) => string,
): string {
  let end = 0;
  const pieces = matches.map((match) => {
    const before = text.slice(end, match.start);
    end = match.start + match.length;
    return before + replacement(match);
  });
  return pieces.join("") + text.slice(end);
}

/** `region` is the country, such as "IT", of phone and VAT numbers that name none. */
export function createMasker(store: Placeholders, options: { region?: string } = {}): Masker {
  const region = options.region?.toUpperCase();
  // What was put back returns in drafts, sent mail and quotes, perhaps without the label that a finder needs.
  const restored = new KnownValues();
  for (const kind of KINDS.filter(dependsOnContext)) {
    for (const { number, value } of store.restored?.list(kind) ?? [])
      restored.add(plainly(value), placeholderOf(kind, number));
  }
  return {
    mask(given) {
      // Or a sender could have someone else's value restored into the reply, by getting it quoted.
      const text = given.replace(LOOKALIKE, "($1 $2)");
      let rest = plainly(text);
      let lookUps = 0;
      const context = { region, mayLookUp: () => ++lookUps <= MOST_LOOK_UPS };
      const found = FINDERS.flatMap(([kind, find]) => {
        const matches = Array.from(find(rest, context), (match) => ({ ...match, kind }));
        rest = replaceMatches(rest, matches, ({ length }) => TAKEN.repeat(length));
        return matches;
      });
      const all = [...found, ...restored.find(rest)].sort((a, b) => a.start - b.start);
      const issued = new Map<string, string>();
      return replaceMatches(text, all, (match) => {
        if ("placeholder" in match) return match.placeholder;
        const { kind, key, value, start, length } = match;
        const name = `${kind} ${key}`;
        if (!issued.has(name) && issued.size < MOST_VALUES) {
          const spelling = value ?? text.slice(start, start + length).replace(/\s+/g, " ");
          issued.set(name, placeholderOf(kind, store.numberOf(kind, key, spelling)));
        }
        return issued.get(name) ?? `(${kind})`;
      });
    },

    restore: (text) =>
      text.replace(PLACEHOLDER, (placeholder, kind: string, number: string) => {
        const value = /^(?:0|[1-9]\d{0,14})$/.test(number) ? store.valueOf(kind, Number(number)) : undefined;
        if (value === undefined) {
          throw new MailError(
            "VALIDATION_ERROR",
            `${placeholder.slice(0, 40)} stands for nothing. Use a placeholder exactly as a message showed it, or write the value itself.`,
          );
        }
        if (dependsOnContext(kind) && restored.add(plainly(value), placeholder))
          store.restored?.add(kind, Number(number));
        return value;
      }),
  };
}
