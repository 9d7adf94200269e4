import type { Job, MemoryLimits } from "./job.ts";
import { startThread } from "./sandbox.ts";

const WATCH_MILLISECONDS = 10;

/** The main thread of the process that reads files. It does no reading, and so is always free to end the process. */
export function runWatchdog(workerFile: URL, limits: MemoryLimits): void {
  // Not process.exit, which waits for the thread.
  const die = () => process.kill(process.pid, "SIGKILL");
  const thread = startThread(workerFile, limits);
  let watch: NodeJS.Timeout | undefined;
  process.on("disconnect", die).on("message", (job: Job) => {
    watch = setInterval(
      () => process.memoryUsage.rss() > limits.processMegabytes * 2 ** 20 && die(),
      WATCH_MILLISECONDS,
    );
    thread.post(job);
  });
  thread.events.on("exit", die).on("message", (outcome: unknown) => {
    clearInterval(watch);
    process.send?.(outcome);
  });
}
