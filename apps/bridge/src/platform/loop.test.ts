import { expect, it, onTestFinished, vi } from "vitest";
import { startLoop } from "./loop.ts";

it("stops many loops with one signal, and has Node warn of no leak", async () => {
  const warning = vi.spyOn(process, "emitWarning");
  onTestFinished(() => warning.mockRestore());
  const stopping = new AbortController();
  const terms = { restMs: 60_000, signal: stopping.signal, onFailure() {} };
  const loops = Array.from({ length: 20 }, () => startLoop(async () => {}, terms));
  stopping.abort();
  await Promise.all(loops.map(({ ended }) => ended));
  expect(warning).not.toHaveBeenCalled();
});
