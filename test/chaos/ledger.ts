// What was asked, promised and seen during a run. It is kept outside the product, and the audit holds the product to it.

export interface Letter {
  /** Unique in the run. */
  subject: string;
  body: string;
  attachment?: string;
  route: "agents" | "incoming" | "outgoing";
  /** An agent's handle, unless it is incoming. */
  from: string;
  /** Handles, unless it is outgoing. */
  to: string[];
  /** What its sender was told. One that is in doubt may have gone to all, or to none. */
  fate: "acknowledged" | "in doubt" | "not sent";
  /** As acknowledged. */
  id?: string;
  /** True until the owner's passkey signs. */
  lacksApproval?: boolean;
}

export interface Job {
  id: string;
  subject: string;
  /** For each race, those who were told that they hold it. */
  races: string[][];
  finisher?: string;
}

/** What one agent has seen of one message, and done with it. */
export interface Sighting {
  subject: string | null;
  /** How often its cursor has brought it. */
  announced: number;
  isRead?: boolean;
  isDeleted?: boolean;
}

export function openLedger() {
  const counts: Record<string, number> = {};
  return {
    letters: new Map<string, Letter>(),
    jobs: [] as Job[],
    /** Broken promises that showed during the run. */
    problems: [] as string[],
    counts,
    count(event: string): void {
      counts[event] = (counts[event] ?? 0) + 1;
    },
  };
}

export type Ledger = ReturnType<typeof openLedger>;
