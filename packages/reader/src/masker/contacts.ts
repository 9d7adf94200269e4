// Email addresses and phone numbers.
import { domainToASCII } from "node:url";
import { isSupportedCountry, parsePhoneNumberFromString } from "libphonenumber-js/max";
import { type Context, type Finder, isReference, labelBefore, longest, scan } from "./match.ts";

/** Not Chinese or Japanese, which run into an address without a space. */
const LETTER = String.raw`\p{sc=Latin}\p{sc=Cyrillic}\p{sc=Greek}\p{M}\d`;
const AT_DOMAIN = new RegExp(
  `(?:@|%40)((?:[${LETTER}-]{1,63}\\.){1,8}(?:xn--[a-z\\d-]{1,59}|(?:(?!\\d)[${LETTER}]){2,24}))`,
  "giu",
);
const LOCAL_PART = new RegExp(`[${LETTER}_](?:[${LETTER}._+'-]|%2[be])*$`, "iu");
const LONGEST_LOCAL_PART = 64;

const PHONE = /(?<![a-z\d+]|\d[.,/:-]|[a-z][/-])\(?\+? ?\(?\d(?:[ ()./-]{0,3}\d){5,17}(?![a-z\d]|[.,:]\d)/gi;
const PHONE_LABEL =
  /(?:\b(?:t[eé]l(?:[eé](?:phone|fono?))?|tlf|phone|mobile?|m[oó]vil|cell(?:ulare)?|fax|handy|portable|whatsapp|hotline|call|ring|dial|reach|text|chiama\w{0,4}|appel\w{0,4}|ll[aá]m\w{0,5}|ruf\w{0,7}|telefon\w{0,6}|(?<!\.)[tmpf](?=[.:](?![a-z])))|电话|手机|電話)(?![a-z])[^\d\n]{0,16}\n?$/i;
const OTHER_NUMBER =
  /^(?:\d{1,2}[./-] ?\d{1,2}[./-] ?(?:\d\d){1,2}|(?:19|20)\d\d[./-]\d\d?[./-]\d\d?|(?:19|20)\d\d ?[/-] ?\d+|\d{1,3}(?:\.\d{1,3}){3})(?![\d.-])|^[1-9]\d{0,2}(?:\.\d{3})+$|^\d+\.\d\d?$|^0\.\d+$|^[0-2]?\d\.[0-5]\d ?- ?[0-2]?\d\.[0-5]\d/;
const CURRENCY = /^ ?(?:[€$£¥%]|eur|usd|chf|gbp)/i;
const CURRENCY_BEFORE = /(?:[€$£¥]|\b(?:eur|usd|chf|gbp)) ?$/i;

/** Starts from each "@" and looks back a bounded way, which keeps it linear. */
export const findEmails: Finder = function* (text) {
  let end = 0;
  for (const { 0: tail, 1: domain = "", index } of text.matchAll(AT_DOMAIN)) {
    const before = text
      .slice(Math.max(end, index - LONGEST_LOCAL_PART), index)
      .replace(/^.*%(?!2[be])[\da-f]{2}/is, "");
    const local = LOCAL_PART.exec(before)?.[0];
    // logo@2x.png
    if (!local || /^\dx\.(?:png|jpe?g|gif|webp|svg)$/i.test(domain)) continue;
    end = index + tail.length;
    const mailbox = decodeURIComponent(local);
    const key = `${mailbox.normalize()}@${domainToASCII(domain) || domain}`.toLowerCase();
    yield {
      start: index - local.length,
      length: local.length + tail.length,
      key,
      value: `${mailbox}@${domain}`,
    };
  }
};

function phoneKeyOf(spelling: string, label: string, { region, mayLookUp }: Context): string | undefined {
  const digits = spelling.replace(/\D/g, "");
  if (digits.length < 6 || digits.length > 17 || spelling.split("(").length !== spelling.split(")").length)
    return undefined;
  const isLabelled = PHONE_LABEL.test(label);
  const hasPlus = spelling.includes("+");
  if (hasPlus || /^\(?00[1-9]/.test(spelling)) {
    if (!mayLookUp()) return digits;
    const number = parsePhoneNumberFromString(
      `+${spelling.replace("(0)", "").replace(/\D/g, "").replace(/^00/, "")}`,
    );
    const isPhone = hasPlus || isLabelled ? number?.isPossible() : digits !== spelling && number?.isValid();
    return isPhone && !/^\+\d+\.\d\d?$/.test(spelling) ? number?.number : undefined;
  }
  // A run of digits that nothing calls a phone number is as likely an order's.
  if (
    OTHER_NUMBER.test(spelling) ||
    (!isLabelled && (digits === spelling || digits.length < 8 || /^[1-9]\d? \d\d /.test(spelling)))
  )
    return undefined;
  if (region && !mayLookUp()) return digits;
  const number =
    region && isSupportedCountry(region) ? parsePhoneNumberFromString(digits, region) : undefined;
  // Where numbers are written with a leading zero, one without it is something else.
  if (number?.isValid() && (isLabelled || digits.endsWith(number.formatNational().replace(/\D/g, ""))))
    return number.number;
  return isLabelled && digits.length >= 7 && digits.length <= 12 ? digits : undefined;
}

export const findPhones: Finder = (text, context) =>
  scan(text, PHONE, (candidate, start) => {
    const label = labelBefore(text, start);
    const isInternational = candidate.includes("+");
    if (candidate.startsWith(" ") || CURRENCY_BEFORE.test(label)) return undefined;
    if (
      !isInternational &&
      !PHONE_LABEL.test(label) &&
      (isReference(text, start) || (/\d $/.test(label) && /^[1-9]|^000/.test(candidate)))
    )
      return undefined;
    const keyOf = (spelling: string) => {
      const end = start + spelling.length;
      return /\d$/.test(spelling) && !CURRENCY.test(text.slice(end, end + 4))
        ? phoneKeyOf(spelling, label, context)
        : undefined;
    };
    return longest(keyOf)(candidate, start);
  });
