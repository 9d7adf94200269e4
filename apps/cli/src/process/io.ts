// What belongs to the command that is running. A process runs one at a time.
import type { Readable, Writable } from "node:stream";

type Output = Writable & Partial<Pick<NodeJS.WriteStream, "isTTY" | "hasColors">>;

export interface Surroundings {
  stdin: Readable & { isTTY?: boolean };
  stdout: Output;
  stderr: Output;
  /** Stops a command that runs until it is told to. Without it, the process's signals do. */
  signal?: AbortSignal;
}

const ioOf = (given: Surroundings) => ({
  // Node opens standard input when it is first looked at.
  get stdin() {
    return given.stdin;
  },
  stdout: given.stdout,
  stderr: given.stderr,
  signal: given.signal,
  /** False inside another program, whose heap is its own business. */
  ownsProcess: given === process,
  /** The exit status, unless the command throws. */
  status: 0,
  remembered: new Map<string, unknown>(),
  endings: [] as (() => unknown)[],
});

export let io = ioOf(process);

export function beginRun(given: Surroundings): void {
  io = ioOf(given);
}

export const atEnd = (ending: () => unknown) => void io.endings.unshift(ending);

/** For what is asked for or opened once in a run. A failure is not remembered. */
export async function remember<Value>(key: string, make: () => Promise<Value>): Promise<Value> {
  const { remembered } = io;
  if (!remembered.has(key)) remembered.set(key, await make());
  return remembered.get(key) as Value;
}
