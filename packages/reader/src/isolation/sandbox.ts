// The two places in which the worker file runs. Each says "ready" first, and then answers every job once.
import { fork } from "node:child_process";
import type { EventEmitter } from "node:events";
import { Worker } from "node:worker_threads";
import type { Job, MemoryLimits } from "./job.ts";

export interface Sandbox {
  /** Emits "message", and "exit" however it ends. */
  events: EventEmitter;
  /** `bytes` is the job's own copy, which may be taken away. */
  post(job: Job, bytes?: Uint8Array<ArrayBuffer>): void;
  /** Lets the program end while the sandbox is idle. */
  unref(): void;
  end(): Promise<unknown>;
}

// Libraries print bits of what they can't read, so neither their output nor their errors go anywhere.

export function startThread(file: URL, { heapMegabytes }: MemoryLimits): Sandbox {
  const resourceLimits = { maxOldGenerationSizeMb: heapMegabytes, maxYoungGenerationSizeMb: 24 };
  const worker = new Worker(file, { resourceLimits, stdout: true, stderr: true, env: {}, execArgv: [] });
  return {
    events: worker.on("error", () => {}),
    post: (job, bytes) => worker.postMessage(job, bytes && [bytes.buffer]),
    unref: () => worker.unref(),
    end: () => worker.terminate(),
  };
}

/**
 * For files. A thread can't contain them: its limit leaves out buffers, which PDF.js inflates without bound, and
 * V8 aborts the whole process when one large array overruns it, which a PDF of 30 kB can bring about.
 */
export function startProcess(file: URL, limits: MemoryLimits): Sandbox {
  const child = fork(file, [JSON.stringify(limits)], {
    serialization: "advanced",
    stdio: ["ignore", "ignore", "ignore", "ipc"],
    execArgv: [],
    env: { LD_LIBRARY_PATH: process.env.LD_LIBRARY_PATH },
  });
  const ended = new Promise((resolve) => child.once("exit", resolve));
  // A process that never started has no exit of its own.
  child.on("error", () => child.pid === undefined && child.emit("exit"));
  return {
    events: child,
    post: (job) => child.send(job),
    unref() {
      child.unref();
      child.channel?.unref();
    },
    end() {
      child.ref();
      child.kill("SIGKILL");
      return ended;
    },
  };
}
