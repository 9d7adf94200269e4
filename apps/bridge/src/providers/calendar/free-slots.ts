// The gaps that events leave in working hours.
import { MINUTE, quote } from "@agentmail/protocol";
import type { CalendarEvent } from "../calendar-provider.ts";
import { instantOf, invalid, inZone } from "./times.ts";

export interface Stretch {
  start: number;
  end: number;
}

export interface WorkingHours {
  zone: string;
  /** Minutes after midnight, on the clock. */
  start: number;
  end: number;
  weekends: boolean;
}

const DAY_MINUTES = 24 * 60;
const SATURDAY = 6;
const QUARTER_MS = 15 * MINUTE;

/** Nobody proposes to meet at 10:07:31. Every zone's offset is a whole number of quarters. */
export const nextQuarter = (time: number) => Math.ceil(time / QUARTER_MS) * QUARTER_MS;

function minutesOf(field: string, text: string): number {
  const [, hours, minutes = "0"] = /^(\d\d?)(?::([0-5]\d)(?::00)?)?$/.exec(text.trim()) ?? [];
  const total = Number(hours) * 60 + Number(minutes);
  if (total <= DAY_MINUTES) return total;
  throw invalid(
    field,
    `is ${quote(text)}, which is no time of day. Write it as 09:00 or 17:30, up to 24:00.`,
  );
}

export function parseHours({ work_start, work_end }: Record<"work_start" | "work_end", string>): Stretch {
  const [start, end] = [minutesOf("work_start", work_start), minutesOf("work_end", work_end)];
  if (end > start) return { start, end };
  throw invalid(
    "work_end",
    'is not after "work_start". For hours past midnight, ask once for each side of it.',
  );
}

export const takesTime = ({ isFree, response }: CalendarEvent) => !isFree && response !== "declined";

/** `zone` is the calendar's own, in which a whole day is taken. */
export const busyTimes = (events: CalendarEvent[], zone: string): Stretch[] =>
  events
    .filter(takesTime)
    .map(({ span }) => ({ start: instantOf(span.start, zone), end: instantOf(span.end, zone) }));

/** Working hours are read on each day's own clock. Days that touch are one stretch. */
function workingTimes({ from, to }: { from: number; to: number }, hours: WorkingHours): Stretch[] {
  const { zone } = hours;
  const stretches: Stretch[] = [];
  for (
    let day = inZone(from, zone).toPlainDate();
    day.toZonedDateTime(zone).epochMilliseconds < to;
    day = day.add({ days: 1 })
  ) {
    if (day.dayOfWeek >= SATURDAY && !hours.weekends) continue;
    const at = (minutes: number) =>
      day.toPlainDateTime().add({ minutes }).toZonedDateTime(zone).epochMilliseconds;
    const [start, end] = [Math.max(at(hours.start), from), Math.min(at(hours.end), to)];
    const last = stretches.at(-1);
    if (last?.end === start) last.end = end;
    else if (start < end) stretches.push({ start, end });
  }
  return stretches;
}

/** Earliest first, and each at least `length` long. */
export function freeTimes(
  busy: Stretch[],
  period: { from: number; to: number },
  hours: WorkingHours,
  length: number,
): Stretch[] {
  const ahead = busy.filter(({ start, end }) => start < end).sort((one, other) => other.start - one.start);
  const gaps: Stretch[] = [];
  let busyUntil = period.from;
  for (const work of workingTimes(period, hours)) {
    for (let next = ahead.at(-1); next && next.start < work.end; next = ahead.at(-1)) {
      gaps.push({ start: Math.max(busyUntil, work.start), end: next.start });
      busyUntil = Math.max(busyUntil, next.end);
      ahead.pop();
    }
    gaps.push({ start: Math.max(busyUntil, work.start), end: work.end });
  }
  return gaps.filter(({ start, end }) => end - start >= length);
}
