import { describe, expect, it } from "vitest";
import { localTime, parseMoment, parsePeriod, parseSpan, spanInWords } from "./times.ts";

const ROME = "Europe/Rome";
const utc = (text) => Date.parse(`${text}Z`);

describe("a time", () => {
  it.each([
    ["2027-01-15T09:00", ROME, "2027-01-15T08:00"],
    ["2027-07-15 09:00:30", ROME, "2027-07-15T07:00:30"],
    ["2027-07-15T09:00", "Asia/Kathmandu", "2027-07-15T03:15"],
    [" 2027-07-15t09:00:00.250z ", ROME, "2027-07-15T09:00"],
    ["2027-07-15T09:00-0400", ROME, "2027-07-15T13:00"],
    ["2027-10-31T02:30+01:00", ROME, "2027-10-31T01:30"],
    ["2027-10-31T03:00", ROME, "2027-10-31T02:00"],
    ["2027-03-28T03:00", ROME, "2027-03-28T01:00"],
  ])("%s in %s is %s in UTC", (text, zone, expected) => {
    expect(parseMoment("start", text, zone)).toBe(utc(expected));
  });

  it.each([
    ["2027-10-31T02:30", ROME, /comes twice in Europe\/Rome.*\+02:00 for the first, \+01:00 for the second/],
    ["2027-10-31T02:00", ROME, /comes twice/],
    ["2027-04-04T01:45", "Australia/Lord_Howe", /\+11:00 for the first, \+10:30/],
    ["2027-03-28T02:00", ROME, /does not exist in Europe\/Rome/],
    ["2027-03-14T02:30", "America/New_York", /does not exist/],
    ...[
      "2027-02-29",
      "2027-13-01",
      "2027-01-01T24:00",
      "2027-01-01T09",
      "2027-01-01T09:30.5",
      "2027-01-01T09:00+25:00",
      "2027-01-01Z",
      "01/02/2027",
      "tomorrow",
      "0027-01-01",
    ].map((text) => [text, ROME, /is no date or time/]),
  ])("%s in %s is refused", (text, zone, cause) => {
    expect(() => parseMoment("start", text, zone)).toThrow(cause);
  });

  it("is written with its zone's offset", () => {
    expect(localTime(utc("2027-10-31T00:30"), ROME)).toBe("2027-10-31T02:30:00+02:00");
    expect(localTime(utc("2027-10-31T01:30"), ROME)).toBe("2027-10-31T02:30:00+01:00");
  });
});

describe("a period", () => {
  const usual = { now: utc("2027-03-25T11:00"), days: 7 };

  it("lasts whole days on the clock, from now", () => {
    expect(parsePeriod({}, ROME, usual)).toEqual({ from: usual.now, to: utc("2027-04-01T10:00") });
  });

  it("starts with its day, also where that has no midnight", () => {
    expect(parsePeriod({ from: "2027-09-05", to: "2027-09-06" }, "America/Santiago", usual)).toEqual({
      from: utc("2027-09-05T04:00"),
      to: utc("2027-09-06T03:00"),
    });
  });

  it.each([
    [{ from: "2027-01-01", to: "2027-01-01" }, /give the day after/],
    [{ to: "2027-01-01" }, /not after now/],
    [{ from: "2027-01-01", to: "2028-01-03" }, /over 366 days/],
  ])("%o is refused", (given, cause) => {
    expect(() => parsePeriod(given, ROME, usual)).toThrow(cause);
  });
});

describe("an event's time", () => {
  it.each([
    [{ start: "2027-03-01" }, "Monday 1 March 2027, all day"],
    [{ start: "2027-03-01", end: "2027-03-01" }, "Monday 1 March 2027, all day"],
    [{ start: "2027-02-27", end: "2027-03-02" }, "Saturday 27 February 2027 to Monday 1 March 2027, all day"],
    [
      { start: "2027-03-01T09:00Z", duration_minutes: 45 },
      "Monday 1 March 2027, 10:00 to 10:45 in Europe/Rome (UTC+01:00)",
    ],
    [
      { start: "2027-03-27T23:00", duration_minutes: 240 },
      "Saturday 27 March 2027, 23:00 to Sunday 28 March 2027, 04:00 in Europe/Rome (UTC+01:00, then UTC+02:00)",
    ],
  ])("%o reads as %s", (given, words) => {
    expect(spanInWords(parseSpan(given, ROME), ROME)).toBe(words);
  });

  it.each([
    [{ start: "2027-03-01T09:00" }, /"end" must be a time/],
    [{ start: "2027-03-01T09:00", end: "2027-03-02" }, /"end" must be a time/],
    [{ start: "2027-03-01", end: "2027-03-01T10:00" }, /means all day/],
    [{ start: "2027-03-01", duration_minutes: 30 }, /means all day/],
    [{ start: "2027-03-01T09:00", end: "2027-03-01T10:00", duration_minutes: 30 }, /only one/],
    [{ start: "2027-03-01T09:00", end: "2027-03-01T09:00" }, /not after/],
    [{ start: "2027-03-02", end: "2027-03-01" }, /not after/],
    [{ start: "2027-03-01", end: "2029-03-01" }, /over 366 days/],
    [
      { start: "2027-03-28T01:00", end: "2027-03-28T02:30" },
      /"end" is 2027-03-28T02:30:00, which does not exist/,
    ],
  ])("%o is refused", (given, cause) => {
    expect(() => parseSpan(given, ROME)).toThrow(cause);
  });
});
