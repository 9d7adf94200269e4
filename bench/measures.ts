import { readFileSync } from "node:fs";

/** Flags that make a Node process print its peak resident memory as it ends. */
export const REPORT_MEMORY = [
  "--import",
  'data:text/javascript,process.on("exit",()=>console.log("peak",process.resourceUsage().maxRSS))',
];

export function peakMegabytes(stdout: string): number {
  return Math.round((Number(/peak (\d+)/.exec(stdout)?.[1]) * 1024) / 1e6);
}

export const percentile = (values: number[], share: number) =>
  values.toSorted((a, b) => a - b)[Math.floor(values.length * share)] ?? 0;

export const median = (values: number[]) => percentile(values, 0.5);

/** In milliseconds. */
export async function timed(work: () => Promise<unknown>): Promise<number> {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

export const megabytes = (pid: number, field: "VmHWM" | "VmRSS") =>
  Math.round(Number(readFileSync(`/proc/${pid}/status`, "utf8").match(`${field}:\\s+(\\d+)`)?.[1]) / 977);
