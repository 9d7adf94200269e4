// The wall times that a rule gives. The iterator of ical.js cannot skip ahead, nor be stopped while it seeks a day that never comes.
import { DAY, HOUR, MINUTE } from "@agentmail/protocol";
import type { Period } from "../../calendar-provider.ts";
import type { Spend } from "./budget.ts";
import { allowsDay, firstDayOf, type Rule, weekStartOf, withDefaults } from "./rule.ts";

const LENGTHS = { WEEKLY: 7 * DAY, DAILY: DAY, HOURLY: HOUR, MINUTELY: MINUTE, SECONDLY: 1000 };
const CLOCK_PARTS = [
  { part: "byhour", unit: HOUR, range: 24 },
  { part: "byminute", unit: MINUTE, range: 60 },
  { part: "bysecond", unit: 1000, range: 60 },
] as const;

const ascending = (one: number, other: number) => one - other;
const partOf = (wall: number, unit: number, range: number) =>
  ((Math.floor(wall / unit) % range) + range) % range;

/** Time, cut into numbered years, months, weeks and so on. */
function scaleOf(rule: Rule): { numberOf(wall: number): number; startOf(number: number): number } {
  if (rule.freq === "YEARLY" || rule.freq === "MONTHLY") {
    const months = rule.freq === "YEARLY" ? 12 : 1;
    return {
      numberOf: (wall) =>
        Math.floor((new Date(wall).getUTCFullYear() * 12 + new Date(wall).getUTCMonth()) / months),
      startOf: (number) => firstDayOf(0, number * months) * DAY,
    };
  }
  const length = LENGTHS[rule.freq];
  const origin = rule.freq === "WEEKLY" ? weekStartOf(0, rule) * DAY : 0;
  return {
    numberOf: (wall) => Math.floor((wall - origin) / length),
    startOf: (number) => origin + number * length,
  };
}

/** Of the times that `starts` and `offsets` make together, those at the given places. */
function atPlaces(places: Set<number>, starts: number[], offsets: number[]): number[] {
  const total = starts.length * offsets.length;
  const indexes = new Set([...places].map((place) => (place < 0 ? total + place : place - 1)));
  return [...indexes]
    .filter((index) => index >= 0 && index < total)
    .sort(ascending)
    .map(
      (index) => (starts[Math.floor(index / offsets.length)] ?? 0) + (offsets[index % offsets.length] ?? 0),
    );
}

/**
 * Those after `start` that lie in the window, both ends included, in order. `start` counts as the first of COUNT.
 * UNTIL is left to the caller, who knows the zone.
 */
export function* repeats(given: Rule, start: number, window: Period, spend: Spend): Generator<number> {
  const rule = withDefaults(given, start);
  const { interval, bysetpos } = rule;
  const { numberOf, startOf } = scaleOf(rule);
  // A part of the clock that is finer than the frequency multiplies the times. Any other thins them out.
  const stride = Math.min(startOf(1) - startOf(0), DAY);
  const thinning = CLOCK_PARTS.filter(({ part, unit }) => unit >= stride && rule[part]);
  let offsets = [0];
  for (const { part, unit, range } of CLOCK_PARTS.filter(({ unit }) => unit < stride)) {
    const values = [...(rule[part] ?? [partOf(start, unit, range)])]
      .filter((value) => value < range)
      .sort(ascending);
    spend(offsets.length * values.length);
    offsets = offsets.flatMap((offset) => values.map((value) => offset + value * unit));
  }
  const allows = (wall: number) =>
    thinning.every(({ part, unit, range }) => rule[part]?.has(partOf(wall, unit, range))) &&
    allowsDay(rule, Math.floor(wall / DAY));

  let left = (rule.count ?? Number.POSITIVE_INFINITY) - 1;
  const first = numberOf(start);
  const last = numberOf(window.to);
  // Only a rule that counts has to be followed from its start.
  const skipped = rule.count ? 0 : Math.max(Math.floor((numberOf(window.from) - first) / interval), 0);
  for (let number = first + skipped * interval; number <= last && left > 0; number += interval) {
    const starts: number[] = [];
    for (let wall = startOf(number), end = startOf(number + 1); wall < end; wall += stride) {
      spend(1);
      if (allows(wall)) starts.push(wall);
    }
    spend(bysetpos ? bysetpos.size : starts.length * offsets.length);
    const walls = bysetpos
      ? atPlaces(bysetpos, starts, offsets)
      : starts.flatMap((wall) => offsets.map((offset) => wall + offset));
    for (const wall of walls) {
      if (wall <= start) continue;
      if (wall > window.to || left-- <= 0) return;
      if (wall >= window.from) yield wall;
    }
  }
}
