// Keeps one mail account going: watching, delivering, indexing, and finishing what a crash left.

import { MailError, MINUTE } from "@agentmail/protocol";
import { finishUnfinished } from "../actions/execute.ts";
import { withdrawOvertakenDrafts } from "../actions/withdraw.ts";
import type { Bridge } from "../core/bridge.ts";
import type { MailAccount } from "../core/mail-account.ts";
import { queueArrivals } from "../mail/arrivals.ts";
import { emptyOutbox } from "../mail/outbox.ts";
import { syncIndex } from "../mail/sync-index.ts";
import { startLoop } from "../platform/loop.ts";
import { hasFault, ProviderError } from "../providers/mail-provider.ts";

const REST_MS = { arrivals: MINUTE, outbox: MINUTE, index: 5 * MINUTE, unfinished: MINUTE };

export interface SyncLoops {
  /** After a change of grants, or once the relay is back. */
  wake(): void;
  stop(): Promise<void>;
}

export function startSyncLoops(bridge: Bridge, account: MailAccount): SyncLoops {
  const { provider, watched } = account;
  const stopping = new AbortController();
  const { signal } = stopping;

  function setProblem(problem: ProviderError | undefined): void {
    const isNews = problem?.fault !== account.problem?.fault;
    account.problem = problem;
    if (!isNews) return;
    bridge.log.info(`account.${problem?.fault ?? "well"}`, { account: account.id });
    bridge.reportSoon();
  }
  function loop(
    name: keyof typeof REST_MS,
    job: () => Promise<void>,
    onProblem?: (problem: ProviderError) => void,
  ) {
    function onFailure(error: unknown): void {
      if (error instanceof ProviderError) onProblem?.(error);
      // The check-in reports a relay that is away.
      else if (error instanceof MailError)
        bridge.log.info(`${name}.${error.code.toLowerCase()}`, { account: account.id });
      else bridge.log.fault(`${name}.failed`, error);
    }
    return startLoop(job, { restMs: REST_MS[name], signal, onFailure });
  }

  const outbox = loop("outbox", () => emptyOutbox(bridge, account, signal));
  const index = loop("index", () => syncIndex(bridge, account, signal));
  const unfinished = loop("unfinished", async () => {
    await finishUnfinished(bridge, account);
    await withdrawOvertakenDrafts(bridge, account);
  });

  async function lookForMail(): Promise<void> {
    // So that a lapsed sign-in is noticed.
    if (watched.length === 0) await provider.folders();
    let missing: ProviderError | undefined;
    for (const folder of watched) {
      try {
        for (let hasMore = true; hasMore && !signal.aborted; outbox.wake())
          hasMore = await queueArrivals(bridge, account, folder);
      } catch (error) {
        if (!hasFault(error, "folder_missing", "refused")) throw error;
        missing = error;
      }
    }
    if (account.problem) index.wake();
    setProblem(missing);
  }
  const arrivals = loop("arrivals", lookForMail, setProblem);

  function wake(): void {
    outbox.wake();
    index.wake();
  }
  account.onChanged = wake;
  for (const folder of watched) {
    const onChange = () => {
      arrivals.wake();
      if (account.indexed.includes(folder)) index.wake();
    };
    // A look of our own tells a passing break from a lasting one.
    provider.watch(folder, { onChange, onTrouble: arrivals.wake }, signal);
  }

  const loops = [arrivals, outbox, index, unfinished];
  return {
    wake,
    async stop() {
      stopping.abort();
      await account.close();
      await Promise.all(loops.map(({ ended }) => ended));
    },
  };
}
