// The zones that one calendar object names. What it defines holds for it alone.
import { DAY } from "@agentmail/protocol";
import { Unreadable } from "../../calendar/agenda.ts";
import { clockOf, knownZone, type ZoneClock } from "../../calendar/zones.ts";
import type { Spend } from "./budget.ts";
import { type Component, textOf, timeOf, valuesOf } from "./parse.ts";
import { repeats } from "./recurrence.ts";
import { ruleOf } from "./rule.ts";

const YEAR_MS = 366 * DAY;
const STEPS = { lookUp: 1000, conversion: 40, date: 5 };

/** From `wall` on, the clocks are `offset` ahead of UTC. */
interface Change {
  wall: number;
  offset: number;
  before: number;
}

function offsetOf(observance: Component, name: string): number {
  const [, sign, hours, minutes, seconds = 0] =
    /^([+-])([01]\d):(\d\d)(?::(\d\d))?$/.exec(textOf(observance, name)) ?? [];
  if (!sign) throw new Unreadable("its time zone is not valid");
  return Number(`${sign}1000`) * (Number(hours) * 3600 + Number(minutes) * 60 + Number(seconds));
}

/** Up to `to`, and far enough back to have the last one before the year that ends there. */
function changesOf(observance: Component, to: number, spend: Spend): Change[] {
  const before = offsetOf(observance, "tzoffsetfrom");
  const offset = offsetOf(observance, "tzoffsetto");
  const start = timeOf(textOf(observance, "dtstart")).wall;
  const dates = observance.getAllProperties("rdate").flatMap(valuesOf);
  spend(STEPS.date * (dates.length + 1));
  const onsets = [start, ...dates.map((value) => timeOf(value).wall)];
  for (const rule of observance.getAllProperties("rrule").flatMap(valuesOf).map(ruleOf)) {
    const until = rule.until === undefined ? undefined : timeOf(rule.until);
    const end = until ? Math.min(to, until.wall + (until.isUtc ? before : 0)) : to;
    for (const wall of repeats(rule, start, { from: rule.count ? start : end - 2 * YEAR_MS, to: end }, spend))
      onsets.push(wall);
  }
  // The times that a change skips keep the offset from before it.
  return onsets.map((wall) => ({ wall: wall + Math.max(offset - before, 0), offset, before }));
}

function definedClock(definition: Component, spend: Spend): ZoneClock {
  const byYear = new Map<number, Change[]>();
  return (wall) => {
    const year = Math.floor(wall / YEAR_MS);
    const changes =
      byYear.get(year) ??
      definition
        .getAllSubcomponents()
        .flatMap((observance) => changesOf(observance, (year + 1) * YEAR_MS, spend))
        .sort((one, other) => one.wall - other.wall);
    byYear.set(year, changes);
    spend(changes.length);
    const offset = changes.findLast((change) => change.wall <= wall)?.offset ?? changes[0]?.before;
    if (offset === undefined) throw new Unreadable("its time zone is not valid");
    return wall - offset;
  };
}

export function countedClock(zone: string, spend: Spend): ZoneClock {
  const clock = clockOf(zone);
  return (wall) => {
    spend(STEPS.conversion);
    return clock(wall);
  };
}

/** Gives the clock for a TZID. */
export function clocksOf(calendar: Component, spend: Spend): (tzid: string) => ZoneClock {
  const definitions = new Map(
    calendar.getAllSubcomponents("vtimezone").map((zone) => [textOf(zone, "tzid"), zone]),
  );
  const clocks = new Map<string, ZoneClock>();

  function find(tzid: string): ZoneClock {
    spend(STEPS.lookUp);
    const definition = definitions.get(tzid);
    // IANA's rules may be newer than the event's copy of them. Any other name means what the event says it does.
    const zone = definition && !tzid.includes("/") ? undefined : knownZone(tzid);
    if (zone) return countedClock(zone, spend);
    if (definition) return definedClock(definition, spend);
    throw new Unreadable("its time zone is unknown");
  }

  return (tzid) => {
    const clock = clocks.get(tzid) ?? find(tzid);
    clocks.set(tzid, clock);
    return clock;
  };
}
