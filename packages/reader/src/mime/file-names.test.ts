import { expect, it, vi } from "vitest";
import { Findings } from "../findings.ts";
import { fileNamer } from "./file-names.ts";

it("numbers a thousand namesakes with a few tries each", () => {
  const name = fileNamer(new Findings());
  // Each try trims its name once.
  const trims = vi.spyOn(String.prototype, "trimEnd");
  const names = Array.from({ length: 1_000 }, () => name("a.txt", "text/plain"));
  const tries = trims.mock.calls.length;
  trims.mockRestore();
  expect([names[0], names[1], names[999]]).toEqual(["a.txt", "a (2).txt", "a (1000).txt"]);
  expect(tries).toBeGreaterThanOrEqual(1_000);
  expect(tries).toBeLessThan(10_000);
});
