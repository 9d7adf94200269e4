import { fetchLastSeq, hasOverdue, hasRefusedSince, listArrivals, listDecisions } from "@agentmail/db";
import {
  type Awaited,
  type Copy,
  type Decision,
  fieldError,
  LIMITS,
  lately,
  MailError,
  MINUTE,
} from "@agentmail/protocol";
import { settleOverdue } from "../approvals/steps.ts";
import type { Caller } from "../http/authenticate.ts";
import type { Relay } from "../relay.ts";
import { POLL_MS } from "./wakeups.ts";

/**
 * So that a revoked key's waits do not keep the agent's places for long. Later than an ordinary wait ends, and spread,
 * as waiters come back together after a restart.
 */
const reconfirmDelay = () => MINUTE - Math.random() * (MINUTE - (LIMITS.silentWaitSeconds + 1) * 1000);

const tooManyWaiters = () =>
  new MailError(
    "RATE_LIMITED",
    `You already have ${LIMITS.waitersPerAgent} waits open. One is enough: let the others end.`,
    5,
  );

const cursorAhead = () =>
  fieldError(
    "after",
    '"after" is ahead of your mailbox: it is another agent\'s cursor, or the database was rolled back. Call again without it.',
  );

/** Without a cursor, a decision that its agent ignores stops counting after a while, or no wait would ever wait. */
export function findDecisions(
  { db, clock }: Relay,
  handle: string,
  range: { after?: number; upTo?: number; limit: number },
) {
  return listDecisions(db, handle, { ...range, made: lately(clock(), LIMITS.approvalMinutes * MINUTE) });
}

/** `PostOffice.wait`. Between its looks at the database it holds no connection. */
export async function waitForCopies(
  relay: Relay,
  caller: Caller,
  { after, from, threadId, limit }: Awaited & { limit: number },
  seconds: number,
  signal?: AbortSignal,
): Promise<{ copies: Copy[]; decisions: Decision[]; lastSeq: number }> {
  const { db, wakeups, usage } = relay;
  const { handle } = caller;
  const deadline = performance.now() + seconds * 1000;
  const between = async (seen: number, upTo: number) =>
    upTo > seen
      ? listArrivals(db, handle, {
          unreadOnly: after === undefined,
          after: seen,
          upTo,
          from,
          threadId,
          limit,
        })
      : [];
  // Most agents never ask for an approval, and are spared these queries.
  const mayHaveAsked = () => caller.sendPolicy !== "free" || caller.hasUnheard;
  const settle = async () =>
    mayHaveAsked() && (await hasOverdue(db, handle, relay.clock())) && settleOverdue(relay, { handle });
  const decided = async (upTo: number) =>
    mayHaveAsked() ? findDecisions(relay, handle, { after, upTo, limit }) : [];

  // Before the first look, so that no hint falls between that and the sleep.
  const watch = wakeups.watch(handle);
  /** A wait that goes on where an empty one ended needs no look, if it is long enough for the poll to cover it. */
  async function firstLook() {
    const { quietAt } = watch;
    const hasSeenAll =
      after === undefined ? caller.counters.unread === 0 && !caller.hasUnheard : after === quietAt;
    if (quietAt !== undefined && hasSeenAll && seconds * 1000 > POLL_MS.none)
      return { copies: [], decisions: [], lastSeq: quietAt };
    const lastSeq = await fetchLastSeq(db, handle);
    if (after !== undefined && after > lastSeq) throw cursorAhead();
    return { copies: await between(after ?? 0, lastSeq), decisions: await decided(lastSeq), lastSeq };
  }

  let release: (() => void) | null = null;
  try {
    await settle();
    let { copies, decisions, lastSeq } = await firstLook();
    let reconfirmAt = performance.now() + reconfirmDelay();
    let checkedUpTo = after ?? lastSeq;
    /** A number that brought nothing else may be the mailbox's first refusal, which ends a wait once. */
    async function hasNews(): Promise<boolean> {
      if (copies.length + decisions.length > 0) return true;
      const isRefusing = lastSeq > checkedUpTo && (await hasRefusedSince(db, handle, checkedUpTo));
      checkedUpTo = lastSeq;
      return isRefusing;
    }

    while (performance.now() < deadline && !wakeups.stopped && !(await hasNews())) {
      release ??= relay.waiters.take(handle, seconds * 1000 + MINUTE);
      if (!release) throw tooManyWaiters();
      usage.noteUse();
      const pause = Math.ceil(Math.min(deadline, reconfirmAt) - performance.now());
      const mayHaveMail = await watch.sleep(lastSeq, pause, signal);
      if (signal?.aborted || wakeups.stopped) break;
      if (!mayHaveMail && performance.now() < reconfirmAt) continue;

      if (performance.now() >= reconfirmAt) await settle();
      const latest = await fetchLastSeq(db, handle);
      if (latest === lastSeq && performance.now() < reconfirmAt) continue;
      // The key may have been revoked, or the agent paused or locked, since the call began.
      const [confirmed, arrived] = await Promise.all([
        caller.reconfirm?.() ?? true,
        between(lastSeq, latest),
      ]);
      if (!confirmed) break;
      decisions = await decided(latest);
      [copies, lastSeq, reconfirmAt] = [arrived, latest, performance.now() + reconfirmDelay()];
    }
    return { copies, decisions, lastSeq };
  } finally {
    release?.();
    watch.end();
  }
}
