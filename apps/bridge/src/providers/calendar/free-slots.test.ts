import { MINUTE } from "@agentmail/protocol";
import fc from "fast-check";
import { expect, it } from "vitest";
import { freeTimes, parseHours } from "./free-slots.ts";

const utc = (text) => Date.parse(`${text}Z`);
const written = (gaps) =>
  gaps.map(({ start, end }) =>
    [start, end].map((time) => new Date(time).toISOString().slice(5, 16)).join(" "),
  );
const hours = (work_start, work_end, more) => ({
  zone: "Europe/Rome",
  weekends: false,
  ...parseHours({ work_start, work_end }),
  ...more,
});
const OVER_THE_CHANGE = { from: utc("2027-03-26T00:00"), to: utc("2027-03-30T00:00") };

it("keeps working hours on the clock over a change of daylight saving", () => {
  expect(written(freeTimes([], OVER_THE_CHANGE, hours("9:00", "17:00"), MINUTE))).toEqual([
    "03-26T08:00 03-26T16:00",
    "03-29T07:00 03-29T15:00",
  ]);
});

it("takes the weekend of the zone, not of UTC", () => {
  expect(
    written(freeTimes([], OVER_THE_CHANGE, hours("08:00", "09:00", { zone: "Pacific/Auckland" }), MINUTE)),
  ).toEqual(["03-28T19:00 03-28T20:00", "03-29T19:00 03-29T20:00"]);
});

it("joins days that touch", () => {
  expect(freeTimes([], OVER_THE_CHANGE, hours("0:00", "24:00", { weekends: true }), MINUTE)).toEqual([
    { start: OVER_THE_CHANGE.from, end: OVER_THE_CHANGE.to },
  ]);
});

it.each([
  ["9am", "17:00", /"work_start" is "9am"/],
  ["09:00", "24:01", /"work_end" is "24:01"/],
  ["22:00", "06:00", /past midnight/],
])("refuses the hours %s to %s", (start, end, cause) => {
  expect(() => hours(start, end)).toThrow(cause);
});

it("agrees with looking at each quarter of an hour", () => {
  const QUARTER = 15 * MINUTE;
  const QUARTERS = 4 * 96;
  const at = (quarter) => OVER_THE_CHANGE.from + quarter * QUARTER;
  const clock = new Intl.DateTimeFormat("en-GB", {
    timeZone: "Europe/Rome",
    weekday: "short",
    hour: "2-digit",
  });
  const clocks = Array.from({ length: QUARTERS }, (_, quarter) => clock.format(at(quarter)));
  const events = fc.array(
    fc.tuple(fc.integer({ min: -50, max: QUARTERS }), fc.oneof(fc.nat(8), fc.nat(150))),
    { maxLength: 15 },
  );
  fc.assert(
    fc.property(events, fc.integer({ min: 1, max: 8 }), fc.boolean(), (taken, length, weekends) => {
      const expected = [];
      for (const [quarter, text] of clocks.entries()) {
        const hour = Number(text.slice(-2));
        const isWorking = hour >= 9 && hour < 17 && (weekends || !text.startsWith("S"));
        if (!isWorking || taken.some(([start, lasts]) => quarter >= start && quarter < start + lasts))
          continue;
        if (expected.at(-1)?.end === at(quarter)) expected.at(-1).end += QUARTER;
        else expected.push({ start: at(quarter), end: at(quarter + 1) });
      }
      const busy = taken.map(([start, lasts]) => ({ start: at(start), end: at(start + lasts) }));
      expect(
        freeTimes(busy, OVER_THE_CHANGE, hours("09:00", "17:00", { weekends }), length * QUARTER),
      ).toEqual(expected.filter(({ start, end }) => end - start >= length * QUARTER));
    }),
    { numRuns: 300 },
  );
});
