// What follows here from another relay's answers, or from its silence.

import {
  type DueItem,
  type Lane,
  listPending,
  listStopped,
  markRemoteDeleted,
  type Peer,
  settleItems,
  updateLane,
} from "@agentmail/db";
import {
  DAY,
  type Failure,
  HOUR,
  type ItemResult,
  LIMITS,
  MINUTE,
  type PeerTrouble,
} from "@agentmail/protocol";
import type { Relay } from "../../../platform/relay.ts";
import { wakeForTasks } from "../../tasks/wake.ts";
import { LONGEST_RETRY_AFTER_SECONDS } from "../call-peer.ts";
import { asPeerError } from "../peer-error.ts";
import { followTask } from "../task-state.ts";
import { laneOf, type Outgoing } from "./batch.ts";

const BATCH = 200;

export const givingUpTime = ({ clock }: Relay) => clock() - LIMITS.queueDays * DAY;

export async function finish(
  relay: Relay,
  items: { position: number; failure: Failure | null }[],
  more: { mark?: number; trouble?: PeerTrouble } = {},
): Promise<void> {
  if (items.length === 0) return;
  const now = relay.clock();
  const told = await settleItems(relay.db, now, items, more);
  relay.usage.noteChange();
  if (told.length === 0) return;
  relay.wakeups.announce(told);
  relay.onWebhookQueued();
  await wakeForTasks(relay, now);
}

/** Fails what waits for the peer: all of it, one lane's, or what was queued `before` a time. */
export async function failPending(
  relay: Relay,
  peer: Peer,
  which: { lane?: Lane; before?: number },
  failure: Failure,
  trouble?: PeerTrouble,
) {
  for (;;) {
    const rows = await listPending(relay.db, peer.id, which, BATCH);
    if (rows.length === 0) return;
    await finish(
      relay,
      rows.map(({ position }) => ({ position, failure })),
      { trouble },
    );
    await relay.pause?.();
  }
}

/** `peer` is as it was before the request, so that a greeting which came meanwhile ends the wait. */
export async function defer(
  relay: Relay,
  peer: Peer,
  lane: Lane,
  ms: number,
  state?: "awaiting",
): Promise<void> {
  await failPending(relay, peer, { lane, before: givingUpTime(relay) }, state ? "not_answered" : "given_up");
  const now = relay.clock();
  await updateLane(relay.db, lane, { state, dueAt: now + ms, greeting: peer.greetings, servedAt: now });
}

/** For the `catch` of a request that held this row alone, so that a row which always fails holds up no other lane. */
export const settingAside =
  (relay: Relay, peer: Peer, row: DueItem) =>
  async (fault: unknown): Promise<never> => {
    const { status, trouble } = asPeerError(fault);
    if (status === 413) await finish(relay, [{ position: row.position, failure: "not_taken" }], { trouble });
    else if (status === 400 || status === 500) await defer(relay, peer, row, MINUTE);
    else await updateLane(relay.db, row, { servedAt: relay.clock() });
    throw fault;
  };

/** Fails the agent's queued mail to those whom its owner no longer lets it write to. */
export async function withdrawStopped(relay: Relay, handle: string): Promise<void> {
  for (;;) {
    const rows = await listStopped(relay.db, handle, BATCH);
    if (rows.length === 0) return;
    await finish(
      relay,
      rows.map(({ position }) => ({ position, failure: "withdrawn" })),
    );
  }
}

export type Answered = Outgoing & { result: ItemResult };

const isFinal = ({ status }: ItemResult) => status === "ok" || status === "refused";

function failureOf({ item, result }: Answered): Failure | null {
  if (result.status !== "refused") return null;
  return item.type === "action" && result.reason === "task_unchanged" ? null : result.reason;
}

/** Returns the mail whose files the peer asks for. */
export async function settleBatch(
  relay: Relay,
  peer: Peer,
  answered: Answered[],
  mark: number,
): Promise<Answered[]> {
  const { db } = relay;
  // Whatever it says of the items behind one that it has not finished, they stay queued.
  const stopped = new Map<string, Answered>();
  const final = answered.filter((each) => {
    if (!stopped.has(laneOf(each.row)) && !isFinal(each.result)) stopped.set(laneOf(each.row), each);
    return !stopped.has(laneOf(each.row));
  });
  // First, so that whoever waits for an action finds the task changed.
  for (const { row, result } of final)
    if (row.taskId && "task" in result && result.task) await followTask(relay, peer, row.taskId, result.task);
  const isOnlyAsked = ({ row, item }: Answered) => item.type === "ask" && row.kind === "mail";
  const ended = final.filter((each) => !isOnlyAsked(each));
  await finish(
    relay,
    ended.map((each) => ({ position: each.row.position, failure: failureOf(each) })),
    { mark },
  );

  for (const { row, item, result } of final) {
    const refusal = result.status === "refused" ? result.reason : undefined;
    if (refusal === "no_agent") await markRemoteDeleted(db, relay.clock(), row.remote);
    if (item.type === "ask" || refusal === "not_accepted")
      await updateLane(db, row, { state: refusal ? "new" : "open" });
    if (item.type === "ask" && refusal) await failPending(relay, peer, { lane: row }, refusal);
  }
  for (const { row, result } of stopped.values()) {
    if (result.status === "awaiting") await defer(relay, peer, row, HOUR, "awaiting");
    // With no pause, it only ran out of time.
    if (result.status === "later" && (result.retryAfter > 0 || ended.length === 0))
      await defer(
        relay,
        peer,
        row,
        Math.min(Math.max(result.retryAfter, 1), LONGEST_RETRY_AFTER_SECONDS) * 1000,
      );
  }
  return [...stopped.values()].filter(({ result }) => result.status === "files");
}
