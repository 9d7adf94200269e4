import { MailError } from "@agentmail/protocol";

/** One write holds the mailbox's row lock while the next is already on its way. */
const WRITERS_PER_MAILBOX = 2;
const LONGEST_LINE = 1_000;

interface Line {
  writers: number;
  /** In order of arrival. */
  waiting: Set<() => void>;
}

const busy = () =>
  new MailError(
    "UNAVAILABLE",
    "A mailbox is too busy to take this now, and nothing was stored. Try again.",
    1,
  );

/** Makes writers to a busy mailbox wait here, where waiting holds no database connection. */
export class MailboxQueue {
  private readonly lines = new Map<string, Line>();
  private readonly timeoutMs: number;

  constructor(timeoutMs = 4_000) {
    this.timeoutMs = timeoutMs;
  }

  async run<Result>(handles: readonly string[], write: () => Promise<Result>): Promise<Result> {
    const deadline = performance.now() + this.timeoutMs;
    const entered: [string, Line][] = [];
    try {
      // Sorted, as the database's locks are, so that two writers never wait for each other.
      for (const handle of [...new Set(handles)].sort()) {
        const line = this.lines.get(handle) ?? { writers: 0, waiting: new Set() };
        this.lines.set(handle, line);
        if (line.writers < WRITERS_PER_MAILBOX) line.writers++;
        else await this.waitIn(line, deadline);
        entered.push([handle, line]);
      }
      return await write();
    } finally {
      for (const [handle, line] of entered) this.leave(handle, line);
    }
  }

  private waitIn({ waiting }: Line, deadline: number): Promise<void> {
    if (waiting.size >= LONGEST_LINE) return Promise.reject(busy());
    return new Promise((resolve, reject) => {
      const admit = () => {
        clearTimeout(timer);
        waiting.delete(admit);
        resolve();
      };
      const giveUp = () => {
        waiting.delete(admit);
        reject(busy());
      };
      const timer = setTimeout(giveUp, Math.max(0, deadline - performance.now()));
      waiting.add(admit);
    });
  }

  private leave(handle: string, line: Line): void {
    const [admitNext] = line.waiting;
    if (admitNext) admitNext();
    else if (--line.writers === 0) this.lines.delete(handle);
  }
}
