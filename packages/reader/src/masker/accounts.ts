// Bank accounts and cards.
import { getCountrySpecifications, isValidIBAN } from "ibantools";
import { compact, type Finder, isReference, longest, scan } from "./match.ts";

const COUNTRIES = getCountrySpecifications();
const IBAN =
  /(?<![a-z\d])[a-z]{2} ?\d\d(?:(?:[ .-]|\r?\n| {2})?[a-z\d]){11,30}(?![a-z\d])|(?<=iban)[a-z]{2}\d\d[a-z\d]{11,30}/gi;
const CARD =
  /(?<![a-z\d+]|\d[.,-])(?:\d{14,19}|\d{4}([ .-])\d{6}\1\d{4,5}|\d{4}([ .-])\d{4}\2\d{4}\2\d{3,4}(?: \d{3})?)(?![a-z\d]|[.,-]\d)/gi;
/** Visa, Mastercard, Mir, American Express, Diners, JCB, Maestro, Discover and UnionPay, each at its lengths. */
const ISSUED = /^(?:(?=(?:4|5[0-8]|6|35))\d{16}(?:\d{3})?|2[2-7]\d{14}|3[47]\d{13}|3[0689]\d{12})$/;

function passesLuhn(digits: string): boolean {
  const weighted = [...digits].reverse().map((digit, at) => Number(digit) * (1 + (at % 2)));
  return weighted.reduce((sum, value) => sum + (value > 9 ? value - 9 : value), 0) % 10 === 0;
}

export const findIbans: Finder = (text) =>
  scan(
    text,
    IBAN,
    longest((spelling) => {
      const iban = compact(spelling);
      return COUNTRIES[iban.slice(0, 2)]?.chars === iban.length && isValidIBAN(iban) ? iban : undefined;
    }),
  );

export const findCards: Finder = (text) =>
  scan(
    text,
    CARD,
    longest((spelling, start) => {
      const digits = compact(spelling);
      // One long number in ten passes the checksum by chance.
      const isOrderNumber = digits === spelling && isReference(text, start);
      return ISSUED.test(digits) && passesLuhn(digits) && !isOrderNumber ? digits : undefined;
    }),
  );
