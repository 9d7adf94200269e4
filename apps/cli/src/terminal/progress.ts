// Progress goes to standard error, so that standard output holds only the result.
import { firstCharacters } from "@agentmail/protocol";
import { io } from "../process/io.ts";
import { printable } from "./print.ts";

export const megabytes = (bytes: number) => `${(bytes / 1e6).toFixed(1)} MB`;

/** On a terminal one line is rewritten; a log gets a line now and then. */
export async function withProgress<Result>(work: (report: (line: string) => void) => Promise<Result>) {
  const { stderr } = io;
  const everyMs = stderr.isTTY ? 100 : 5_000;
  let reportedAt = Number.NEGATIVE_INFINITY;
  try {
    return await work((line) => {
      if (performance.now() - reportedAt < everyMs) return;
      reportedAt = performance.now();
      stderr.write(stderr.isTTY ? `\r${line}\u001b[K` : `${line}\n`);
    });
  } finally {
    if (stderr.isTTY) stderr.write("\r\u001b[K");
  }
}

const BAR_CELLS = 20;
/** With the bar and the figures, the line fits 80 columns. A line that wraps cannot be rewritten. */
const NAME_CHARACTERS = 18;

/** For a file's transfer, and only on a terminal. `advance` takes the bytes that have passed since its last call. */
export function withProgressBar<Result>(
  name: string,
  total: number,
  work: (advance: (bytes: number) => void) => Promise<Result>,
): Promise<Result> {
  if (!io.stderr.isTTY) return work(() => {});
  const label = firstCharacters(printable(name), NAME_CHARACTERS);
  let done = 0;
  return withProgress((report) =>
    work((bytes) => {
      done += bytes;
      const bar = "#".repeat(Math.round(BAR_CELLS * Math.min(done / (total || 1), 1))).padEnd(BAR_CELLS, "-");
      report(`${label} [${bar}] ${megabytes(done)} of ${megabytes(total)}`);
    }),
  );
}
