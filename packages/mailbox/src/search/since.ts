import { DAY, fieldError, HOUR, MINUTE, quote } from "@agentmail/protocol";
import * as z from "zod";

const UNITS: [RegExp, number][] = [
  [/^s(ec(ond)?s?)?$/, 1000],
  [/^m(in(ute)?s?)?$/, MINUTE],
  [/^h((ou)?rs?)?$/, HOUR],
  [/^d(ays?)?$/, DAY],
  [/^w(eeks?)?$/, 7 * DAY],
  [/^months?$/, 31 * DAY],
  [/^y(ears?)?$/, 366 * DAY],
];
const AGE = /^(?:(?:last|past) )?-?(\d{1,6}(?:\.\d+)?|an?(?= ))? ?([a-z]+)(?: ago)?$/;
const rfc3339 = z.iso.datetime({ offset: true });

/** A date, or a time whose seconds and zone may be left out. */
function parseDate(text: string): number | undefined {
  const [, day, clock = "00:00", seconds = ":00", hours, minutes = "00"] =
    /^(\d{4}-\d\d-\d\d)(?:[t ](\d\d:\d\d)(:[\d.]+)? ?(?:z|utc|([+-]\d\d):?(\d\d)?)?)?$/.exec(text) ?? [];
  const time = `${day}T${clock}${seconds}${hours ? `${hours}:${minutes}` : "Z"}`;
  return rfc3339.safeParse(time).success ? Date.parse(time) : undefined;
}

function parseAge(text: string): number | undefined {
  const [, count = "a", word = ""] = AGE.exec(text) ?? [];
  const unit = UNITS.find(([name]) => name.test(word))?.[1];
  return unit && unit * (count.startsWith("a") ? 1 : Number(count));
}

/** Days are UTC's, as is a time without a zone. */
export function parseSince(given: string | undefined, now: number): number | undefined {
  if (given === undefined) return undefined;
  const text = given.trim().toLowerCase().replace(/\s+/g, " ");
  const today = now - (now % DAY);
  if (text === "today") return today;
  if (text === "yesterday") return today - DAY;
  // Seconds or milliseconds since 1970.
  if (/^(\d{10}|\d{13})$/.test(text)) return Number(text.padEnd(13, "0"));
  const age = parseAge(text);
  const time = age === undefined ? parseDate(text) : now - age;
  if (time !== undefined) return time;
  throw fieldError(
    "since",
    `"since" is ${quote(given)}, which is not a time. Give one such as 2030-01-31, 2030-01-31T09:00:00Z or 2h.`,
  );
}
