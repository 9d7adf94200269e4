import { MINUTE } from "@agentmail/protocol";

/** Longer than any request but a file's holds a claim. It lapses, as Workers may drop a request unfinished. */
const LONGEST_CLAIM_MS = 10 * MINUTE;

export interface Claim {
  readonly isGranted: boolean;
  readonly granted: Promise<void>;
  /** Gives the amount back, or stops waiting for it. */
  release(): void;
}

interface Entry {
  sender: string;
  amount: number;
  lapsesAt: number;
  isGranted: boolean;
  wake?(): void;
}

/** An amount that senders share. Each has a limit of its own, and the second half is for those who hold nothing. */
export class Budget {
  /** Oldest first. */
  private readonly entries = new Set<Entry>();
  private readonly limits: { total: number; each: number };
  private readonly longestMs: number;

  constructor(limits: Budget["limits"], longestMs = LONGEST_CLAIM_MS) {
    this.longestMs = longestMs;
    this.limits = limits;
  }

  /** Granted at once if it fits, and otherwise as soon as it does. A sender's claims are granted in order. */
  claim(sender: string, amount: number): Claim {
    const entry: Entry = { sender, amount, lapsesAt: performance.now() + this.longestMs, isGranted: false };
    const granted = new Promise<void>((resolve) => {
      entry.wake = resolve;
    });
    this.entries.add(entry);
    this.grant();
    return {
      get isGranted() {
        return entry.isGranted;
      },
      granted,
      release: () => this.entries.delete(entry) && this.grant(),
    };
  }

  private grant(): void {
    const { total, each } = this.limits;
    const held = new Map<string, number>();
    let used = 0;
    function count({ sender, amount }: Entry): void {
      held.set(sender, (held.get(sender) ?? 0) + amount);
      used += amount;
    }

    const now = performance.now();
    for (const entry of this.entries) {
      if (entry.lapsesAt < now) this.entries.delete(entry);
      else if (entry.isGranted) count(entry);
    }
    const blocked = new Set<string>();
    for (const entry of this.entries) {
      if (entry.isGranted || blocked.has(entry.sender)) continue;
      const own = held.get(entry.sender) ?? 0;
      if (own + entry.amount > each || used + entry.amount > (own > 0 ? total / 2 : total)) {
        blocked.add(entry.sender);
        continue;
      }
      count(entry);
      entry.isGranted = true;
      entry.wake?.();
    }
  }
}
