// Reads the times that an agent writes, and writes them for people.
import { DAY, fieldError, formatTime, MINUTE, quote } from "@agentmail/protocol";
import { Temporal } from "temporal-polyfill";
import type { Span } from "../calendar-provider.ts";

const LONGEST_DAYS = 366;
const MOMENT =
  /^((?:19[7-9]|2\d\d)\d-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::[0-5]\d)?)(?:(?<=:\d\d:\d\d)\.\d{1,9})? ?(Z|[+-]\d\d(?::?\d\d)?)?)?$/i;

export const invalid = (field: string, problem: string) => fieldError(field, `"${field}" ${problem}`);

export const inZone = (time: number, zone: string) =>
  Temporal.Instant.fromEpochMilliseconds(time).toZonedDateTimeISO(zone);

/** Where daylight saving skips midnight, the day starts later. */
const startOfDay = (date: string, zone: string) =>
  Temporal.PlainDate.from(date).toZonedDateTime(zone).epochMilliseconds;

const addDays = (date: string, days: number) => Temporal.PlainDate.from(date).add({ days }).toString();

function onTheClock(field: string, wall: Temporal.PlainDateTime, zone: string): number {
  const earlier = wall.toZonedDateTime(zone, { disambiguation: "earlier" });
  const later = wall.toZonedDateTime(zone, { disambiguation: "later" });
  if (earlier.equals(later)) return earlier.epochMilliseconds;
  throw invalid(
    field,
    earlier.toPlainDateTime().equals(wall)
      ? `is ${wall}, which comes twice in ${zone}, as the clocks go back. Add the offset: ${earlier.offset} for the first, ${later.offset} for the second.`
      : `is ${wall}, which does not exist in ${zone}, as the clocks go forward. Choose another time.`,
  );
}

/** A date alone stays a date. Fractions of a second are dropped, as calendars drop them. */
export function parseMoment(field: string, text: string, zone: string): number | string {
  const [, date, clock, offset] = MOMENT.exec(text.trim()) ?? [];
  try {
    if (date && offset) return Temporal.Instant.from(`${date}T${clock}${offset}`).epochMilliseconds;
    if (date && clock) return onTheClock(field, Temporal.PlainDateTime.from(`${date}T${clock}`), zone);
    if (date) return Temporal.PlainDate.from(date).toString();
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
  }
  throw invalid(
    field,
    `is ${quote(text)}, which is no date or time. Write it as 2027-03-01, 2027-03-01T09:00 or 2027-03-01T09:00+01:00.`,
  );
}

export const instantOf = (moment: number | string, zone: string) =>
  typeof moment === "string" ? startOfDay(moment, zone) : moment;

export function parsePeriod(
  given: { from?: string; to?: string },
  zone: string,
  usual: { now: number; days: number },
) {
  const read = (field: string, text: string) => instantOf(parseMoment(field, text, zone), zone);
  const from = given.from === undefined ? usual.now : read("from", given.from);
  const to =
    given.to === undefined
      ? inZone(from, zone).add({ days: usual.days }).epochMilliseconds
      : read("to", given.to);
  if (to <= from)
    throw invalid(
      "to",
      `is not after ${given.from === undefined ? "now" : '"from"'}. For one whole day, give the day after it.`,
    );
  if (to > inZone(from, zone).add({ days: LONGEST_DAYS }).epochMilliseconds)
    throw invalid("to", `is over ${LONGEST_DAYS} days after the start. Ask for less at a time.`);
  return { from, to };
}

export function parseSpan(
  given: { start: string; end?: string; duration_minutes?: number },
  zone: string,
): Span {
  const { duration_minutes: minutes } = given;
  const start = parseMoment("start", given.start, zone);
  const end = given.end === undefined ? undefined : parseMoment("end", given.end, zone);
  if (end !== undefined && minutes !== undefined)
    throw invalid("duration_minutes", 'stands in place of "end". Give only one of them.');
  let span: Span;
  if (typeof start === "string") {
    if (typeof end === "number" || minutes !== undefined)
      throw invalid(
        "start",
        "is a date, which means all day, but the event ends at a time. Add the time at which it starts.",
      );
    span = { allDay: true, start, end: end === undefined || end === start ? addDays(start, 1) : end };
  } else {
    const last = minutes === undefined ? end : start + minutes * MINUTE;
    if (typeof last !== "number")
      throw invalid("end", 'must be a time, because "start" is one. Give one, or "duration_minutes".');
    span = { allDay: false, start, end: last };
  }
  const length = instantOf(span.end, "UTC") - instantOf(span.start, "UTC");
  if (length <= 0) throw invalid("end", 'is not after "start". Correct one of them.');
  if (length > LONGEST_DAYS * DAY)
    throw invalid("end", `is over ${LONGEST_DAYS} days after "start". Correct one of them.`);
  return span;
}

export const localTime = (time: number, zone: string) =>
  inZone(time, zone).toString({ timeZoneName: "never", smallestUnit: "second" });

export const spanFields = ({ allDay, start, end }: Span) =>
  allDay ? { start, end, all_day: true } : { start: formatTime(start), end: formatTime(end), all_day: false };

const DAY_IN_WORDS = new Intl.DateTimeFormat("en-GB", { dateStyle: "full", timeZone: "UTC" });

/** Versions of ICU differ in the comma. */
const dayInWords = (date: string) => DAY_IN_WORDS.format(Date.parse(date)).replace(",", "");

/** With weekday, zone and offset, so that whoever approves sees a wrong reading. */
export function spanInWords(span: Span, zone: string): string {
  if (span.allDay) {
    const last = addDays(span.end, -1);
    return `${dayInWords(span.start)}${last > span.start ? ` to ${dayInWords(last)}` : ""}, all day`;
  }
  const [start, end] = [inZone(span.start, zone), inZone(span.end, zone)];
  const day = (time: Temporal.ZonedDateTime) => dayInWords(time.toPlainDate().toString());
  const clock = (time: Temporal.ZonedDateTime) =>
    time.toPlainTime().toString({ smallestUnit: time.second ? "second" : "minute" });
  const offsets =
    start.offset === end.offset ? `UTC${start.offset}` : `UTC${start.offset}, then UTC${end.offset}`;
  return `${day(start)}, ${clock(start)} to ${day(end) === day(start) ? "" : `${day(end)}, `}${clock(end)} in ${zone} (${offsets})`;
}
