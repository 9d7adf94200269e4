import {
  fetchLastSeqs,
  hasOverdue,
  hasRefusedSince,
  listArrivals,
  listDecisions,
  listFailures,
  listTaskChanges,
} from "@agentmail/db";
import {
  type Awaited,
  causeOf,
  DAY,
  fieldError,
  LIMITS,
  lately,
  MailError,
  MINUTE,
  type ReplyOf,
} from "@agentmail/protocol";
import type { Caller } from "../identity/authenticate.ts";
import type { Relay } from "../platform/relay.ts";
import { POLL_MS } from "../platform/wakeups/wakeups.ts";
import { settleOverdue } from "./approvals/steps.ts";
import { showWaiting } from "./presence.ts";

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

/** Without a cursor, a decision that its agent ignores stops counting after a day. */
export function findDecisions(
  { db, clock }: Relay,
  handle: string,
  range: { after?: number; upTo?: number; limit: number },
) {
  return listDecisions(db, handle, { ...range, made: lately(clock(), DAY) });
}

/** `PostOffice.wait`. Between its looks at the database it holds no connection. */
export async function waitForCopies(
  relay: Relay,
  caller: Caller,
  { after, from, threadId, newOnly = false, limit }: Awaited & { limit: number },
  seconds: number,
  signal?: AbortSignal,
): Promise<ReplyOf<"wait">> {
  const { db, wakeups, usage } = relay;
  const { handle } = caller;
  const deadline = performance.now() + seconds * 1000;
  const between = async (seen: number, upTo: number) =>
    upTo > seen
      ? listArrivals(db, handle, {
          unreadOnly: newOnly || after === undefined,
          after: seen,
          upTo,
          from,
          threadId,
          limit,
        })
      : [];
  /** The mailbox's numbers say whether there can be any, so that plain mail costs no query here. */
  const changed = async (
    seen: number,
    box: { lastSeq: number; taskSeq: number; unheardTasks: number },
    unheardOnly: boolean,
  ) =>
    box.taskSeq > seen && (box.unheardTasks > 0 || !unheardOnly)
      ? listTaskChanges(db, handle, { unheardOnly, after: seen, upTo: box.lastSeq, from, threadId, limit })
      : [];
  async function failed(seen: number, box: { lastSeq: number; failureSeq: number }, unheardOnly: boolean) {
    if (box.failureSeq <= seen) return [];
    const rows = await listFailures(db, handle, {
      unheardOnly,
      after: seen,
      upTo: box.lastSeq,
      from,
      threadId,
      limit,
    });
    return rows.map((row) => ({ ...row, ...causeOf(row) }));
  }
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
      after === undefined
        ? caller.counters.unread + caller.counters.unheardTasks === 0 && !caller.hasUnheard
        : after === quietAt;
    if (quietAt !== undefined && hasSeenAll && seconds * 1000 > POLL_MS.none)
      return { copies: [], decisions: [], tasks: [], undelivered: [], lastSeq: quietAt };
    const box = await fetchLastSeqs(db, handle);
    const { lastSeq } = box;
    if (after !== undefined && after > lastSeq) throw cursorAhead();
    const tasks = await changed(after ?? 0, box, newOnly || after === undefined);
    const undelivered = await failed(after ?? 0, box, newOnly || after === undefined);
    return {
      copies: await between(after ?? 0, lastSeq),
      decisions: await decided(lastSeq),
      tasks,
      undelivered,
      lastSeq,
    };
  }

  let release: (() => void) | null = null;
  let leave: ReturnType<typeof showWaiting> | undefined;
  try {
    await settle();
    let { copies, decisions, tasks, undelivered, lastSeq } = await firstLook();
    let reconfirmAt = performance.now() + reconfirmDelay();
    let checkedUpTo = after ?? lastSeq;
    /** A number that brought nothing else may be the mailbox's first refusal, which ends a wait once. */
    async function hasNews(): Promise<boolean> {
      if (copies.length + decisions.length + tasks.length + undelivered.length > 0) return true;
      const isRefusing = lastSeq > checkedUpTo && (await hasRefusedSince(db, handle, checkedUpTo));
      checkedUpTo = lastSeq;
      return isRefusing;
    }

    while (performance.now() < deadline && !wakeups.stopped && !(await hasNews())) {
      release ??= relay.waiters.take(handle, seconds * 1000 + MINUTE);
      if (!release) throw tooManyWaiters();
      leave ??= showWaiting(relay, caller);
      usage.noteUse();
      const pause = Math.ceil(Math.min(deadline, reconfirmAt) - performance.now());
      const mayHaveMail = await watch.sleep(lastSeq, pause, signal);
      if (signal?.aborted || wakeups.stopped) break;
      if (!mayHaveMail && performance.now() < reconfirmAt) continue;

      if (performance.now() >= reconfirmAt) await settle();
      const box = await fetchLastSeqs(db, handle);
      const latest = box.lastSeq;
      if (latest === lastSeq && performance.now() < reconfirmAt) continue;
      // The key may have been revoked, or the agent paused or locked, since the call began.
      const [confirmed, arrived] = await Promise.all([
        caller.reconfirm?.() ?? true,
        between(lastSeq, latest),
      ]);
      if (!confirmed) break;
      decisions = await decided(latest);
      tasks = await changed(lastSeq, box, newOnly);
      undelivered = await failed(lastSeq, box, newOnly);
      [copies, lastSeq, reconfirmAt] = [arrived, latest, performance.now() + reconfirmDelay()];
    }
    return { copies, decisions, tasks, undelivered, lastSeq };
  } finally {
    release?.();
    watch.end();
    await leave?.();
    // The agent was there until now, and not only when a long wait began.
    if (performance.now() - (deadline - seconds * 1000) > MINUTE) await caller.noteSeen?.();
  }
}
