import { expect, it } from "vitest";
import { parseSince } from "./since.ts";

const NOW = Date.UTC(2030, 0, 15, 12);

it.each([
  ["2030-01-02T03:04:05.5Z", "2030-01-02T03:04:05.500Z"],
  ["2030-01-02 03:04+0130", "2030-01-02T01:34Z"],
  ["2030-01-02t03:04:05", "2030-01-02T03:04:05Z"],
  [" 2030-01-02 ", "2030-01-02T00:00Z"],
  ["Today", "2030-01-15T00:00Z"],
  ["yesterday", "2030-01-14T00:00Z"],
  ["90m", "2030-01-15T10:30Z"],
  ["1.5 hours ago", "2030-01-15T10:30Z"],
  ["an hour ago", "2030-01-15T11:00Z"],
  ["last week", "2030-01-08T12:00Z"],
  ["-2d", "2030-01-13T12:00Z"],
  ["0s", "2030-01-15T12:00Z"],
  ["1893456000", "2030-01-01T00:00Z"],
  ["1893456000001", "2030-01-01T00:00:00.001Z"],
])("reads %j", (text, time) => expect(parseSince(text, NOW)).toBe(Date.parse(time)));

it.each(["soon", "2030-02-30", "01/02/2030", "7", "2030-01-02T25:00"])("refuses %j", (text) =>
  expect(() => parseSince(text, NOW)).toThrow(/"since" is .* not a time/),
);
