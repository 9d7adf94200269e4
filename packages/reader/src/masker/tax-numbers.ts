import { euVat, stdnum, type Validator } from "stdnum";
import { type Context, compact, type Finder, isReference, labelBefore, longest, scan } from "./match.ts";

const british = stdnum.GB?.vat;
const VAT_BY_PREFIX: Record<string, (Validator | undefined)[] | undefined> = {
  ...euVat,
  EL: euVat.GR,
  GB: [british],
  XI: [british],
  NO: [stdnum.NO?.mva],
};
const PREFIXED = new RegExp(
  `(?<![a-z\\d])(?:${Object.keys(VAT_BY_PREFIX).join("|")})[ -]?(?=[a-z]{0,2}[ -]?\\d)[a-z\\d](?:[ .-]?[a-z\\d]){6,14}(?![a-z\\d])`,
  "gi",
);
const BARE = /(?<![a-z\d])[a-z]?\d(?:[ .-]?[a-z\d]){6,13}(?![a-z\d])/gi;
const ITALIAN_LABEL =
  /\b(?:p(?:art(?:ita)?)?\.? ?i\.?v\.?a|p\. ?i|c\.? ?f|cod(?:ice|\.) ?fisc(?:ale)?)[\s.:]{0,4}(?:n[.°] ?)?$/i;
const VAT_LABEL =
  /\b(?:vat|ust\.?-?id\w{0,2}|uid|tva|iva|btw|nif|cif|nip)[\s.:-]{0,3}(?:(?:reg\w{0,9}|number|no|nr|id)[\s.:]{0,3}){0,2}$/i;
/** Digits become letters where two people would share a code. */
const TAX_CODE =
  /(?<![a-z\d])[a-z]{3} ?[a-z]{3} ?[\dl-v]{2}[a-ehlmprst][\dl-v]{2} ?[a-z][\dl-v]{3} ?[a-z](?![a-z\d])/gi;

function vatKeyOf(country: string, number: string, { mayLookUp }: Context): string | undefined {
  if (!mayLookUp()) return country + number;
  // The validator wants a Swiss number with its prefix, CHE, and with the tax's name after it.
  const whole = country === "CH" ? `CH${number}MWST` : number;
  return VAT_BY_PREFIX[country]?.some((validator) => validator?.validate(whole).isValid)
    ? country + number
    : undefined;
}

export const findVatNumbers: Finder = (text, context) =>
  scan(
    text,
    PREFIXED,
    longest((spelling, start) => {
      // "at 12345678" and "no 123456789" are words before a number.
      const isWord = /^[A-Z]?[a-z]+[ -]/.test(spelling) && !VAT_LABEL.test(labelBefore(text, start));
      if (isWord || (isReference(text, start) && !VAT_LABEL.test(labelBefore(text, start)))) return undefined;
      const number = compact(spelling);
      return number.length > 8 ? vatKeyOf(number.slice(0, 2), number.slice(2), context) : undefined;
    }),
  );

/** Without its country, a number is taken for a VAT number only after a label that says so. */
export const findLabelledVatNumbers: Finder = (text, context) =>
  scan(text, BARE, (candidate, start) => {
    const label = labelBefore(text, start);
    const countries = ITALIAN_LABEL.test(label)
      ? ["IT"]
      : VAT_LABEL.test(label)
        ? [context.region ?? "", "IT", "GB", "DE", "ES", "PL", "PT"]
        : [];
    if (countries.length === 0) return undefined;
    return longest((spelling) =>
      countries.map((country) => vatKeyOf(country, compact(spelling), context)).find(Boolean),
    )(candidate, start);
  });

export const findTaxCodes: Finder = (text) =>
  scan(text, TAX_CODE, (candidate) => {
    const key = compact(candidate);
    return stdnum.IT?.codicefiscale?.validate(key).isValid ? { length: candidate.length, key } : undefined;
  });
