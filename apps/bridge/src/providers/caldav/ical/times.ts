// When one VEVENT starts and ends.
import { DAY } from "@agentmail/protocol";
import ICAL from "ical.js";
import { checkedSpan, Unreadable } from "../../calendar/agenda.ts";
import { dateOf, type ZoneClock } from "../../calendar/zones.ts";
import type { Span } from "../../calendar-provider.ts";
import type { Spend } from "./budget.ts";
import { clocksOf, countedClock } from "./clocks.ts";
import {
  asText,
  type Component,
  type Property,
  parameterOf,
  textOf,
  timeOf,
  valuesOf,
  type WrittenTime,
} from "./parse.ts";

export interface Stamp extends WrittenTime {
  /** Empty for a date, for UTC, and for a floating time, which is the same on every clock. */
  tzid: string;
}

/** `wall` passes on the clock, as days do, and `exact` in fact. They differ where the clocks change. */
export interface Length {
  wall: number;
  exact: number;
}

const STEPS_PER_STAMP = 10;
const LAST_WALL = Date.parse("9999-12-31");

export const isFixed = ({ isUtc, tzid }: Stamp) => isUtc || tzid !== "";

function durationOf(text: string): Length {
  if (!/^\+?P(\d+W)?(\d+D)?(T(\d+H)?(\d+M)?(\d+S)?)?$/.test(text) || !/\d/.test(text))
    throw new Unreadable("its duration is not valid");
  const { weeks, days, hours, minutes, seconds } = ICAL.Duration.fromString(text);
  return { wall: (weeks * 7 + days) * DAY, exact: (hours * 3600 + minutes * 60 + seconds) * 1000 };
}

/** For the events of one object. Floating times are in `zone`. */
export function timesOf(calendar: Component, zone: string, spend: Spend) {
  const clockFor = clocksOf(calendar, spend);
  const local: ZoneClock = countedClock(zone, spend);
  const instantOf = ({ wall, isUtc, tzid }: Stamp) => (isUtc ? wall : (tzid ? clockFor(tzid) : local)(wall));

  function stampOf(property: Property | null, value = valuesOf(property)[0]): Stamp {
    spend(STEPS_PER_STAMP);
    const time = timeOf(value);
    return { ...time, tzid: property && !time.isDate && !time.isUtc ? parameterOf(property, "tzid") : "" };
  }

  function between(start: Stamp, end: Stamp): Length {
    if (start.isDate || !isFixed(end)) return { wall: end.wall - start.wall, exact: 0 };
    return { wall: 0, exact: instantOf(end) - instantOf(start) };
  }

  return {
    local,
    stampOf,
    instantOf,
    startOf: (event: Component) => stampOf(event.getFirstProperty("dtstart")),

    lengthOf(event: Component, start: Stamp): Length {
      const end = event.getFirstProperty("dtend");
      if (end) return between(start, stampOf(end));
      return event.hasProperty("duration") ? durationOf(textOf(event, "duration")) : { wall: 0, exact: 0 };
    },

    /** From the second half of an RDATE's period, which is a time or a duration. */
    lengthTo: (start: Stamp, property: Property, end: unknown): Length =>
      asText(end).includes("P") ? durationOf(asText(end)) : between(start, stampOf(property, end)),

    spanOf(start: Stamp, { wall, exact }: Length): Span {
      if (wall + exact < 0) throw new Unreadable("it ends before it starts");
      if (!(start.wall + wall + exact <= LAST_WALL)) throw new Unreadable("it never ends");
      if (start.isDate) {
        const days = Math.max(Math.ceil((wall + exact) / DAY), 1);
        return checkedSpan({
          allDay: true,
          start: dateOf(start.wall),
          end: dateOf(start.wall + days * DAY),
        });
      }
      const from = instantOf(start);
      const to = (wall === 0 ? from : instantOf({ ...start, wall: start.wall + wall })) + exact;
      // A start that the clocks skip lies an hour later, which may be past the end.
      return { allDay: false, start: from, end: Math.max(from, to) };
    },
  };
}
