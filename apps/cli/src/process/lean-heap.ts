import { PerformanceObserver } from "node:perf_hooks";
import { getHeapSpaceStatistics, setFlagsFromString } from "node:v8";
import { io } from "./io.ts";

/** Smaller costs speed, and larger gains almost none. */
const YOUNG_GENERATION_BYTES = 16 * 1024 * 1024;
/** Between two full collections. V8 allows a small heap 8 MiB regardless. */
const GROWTH_PERCENT = 12;

/**
 * V8 sizes its heap by the machine's memory, which on a large machine doubles a busy relay's footprint. Its
 * size limits can be set only on Node's command line, so this changes how it grows instead.
 */
export function keepHeapLean(): void {
  if (!io.ownsProcess) return;
  setFlagsFromString(`--heap-growing-percent=${GROWTH_PERCENT}`);
  let factor = 0;
  function adjust(): void {
    const young = getHeapSpaceStatistics().find(({ space_name }) => space_name === "new_space");
    const wanted = (young?.space_size ?? 0) >= YOUNG_GENERATION_BYTES ? 1 : 2;
    if (wanted === factor) return;
    factor = wanted;
    setFlagsFromString(`--semi-space-growth-factor=${factor}`);
  }
  adjust();
  new PerformanceObserver(adjust).observe({ entryTypes: ["gc"] });
}
