import { expect, it } from "vitest";
import { bytesIn, countIn, inMib } from "./limit-values.ts";

it.each([
  ["0", "at least 0.001 MiB"],
  ["-5", "at least 0.001 MiB"],
  ["0.0005", "at least 0.001 MiB"],
  ["268435457", "at most 268435456 MiB"],
  ["9".repeat(400), "at most 268435456 MiB"],
  ["1,000", "no thousands separator"],
  ["50 MB", "a number of MiB"],
  ["1e3", "a number of MiB"],
])("refuses a size in MiB (%#)", (text, rule) => {
  expect(() => bytesIn("size", text)).toThrow(rule);
});

it("reads sizes and counts, and takes an empty field for no value", () => {
  const sizes = [" 50 ", "0,5", ".5", "0.001", "268435456", " "].map((text) => bytesIn("size", text));
  expect(sizes).toEqual([50 * 2 ** 20, 2 ** 19, 2 ** 19, 1049, 2 ** 48, undefined]);
  expect(["0", " 7 ", "1000000000", ""].map((text) => countIn("count", text))).toEqual([
    0,
    7,
    1e9,
    undefined,
  ]);
});

it.each(["-1", "1.5", "1.000", "1,000", "many", "1000000001"])("refuses the count %s", (text) => {
  expect(() => countIn("count", text)).toThrow("a whole number from 0 to 1000000000");
});

it("shows any size so that saving it changes nothing", () => {
  const sizes = [1024, 1025, 100_000, 1.125 * 2 ** 20, 50_000_000, 2 ** 48 - 1, 2 ** 48];
  expect(sizes.map((bytes) => bytesIn("size", inMib(bytes)))).toEqual(sizes);
  expect([2 ** 19, 50 * 2 ** 20, 1049].map(inMib)).toEqual(["0.5", "50", "0.001"]);
});
