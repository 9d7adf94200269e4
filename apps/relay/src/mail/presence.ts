import { listPresence } from "@agentmail/db";
import type { AgentPresence, TaskStatus } from "@agentmail/protocol";
import type { Caller } from "../identity/authenticate.ts";
import type { Relay } from "../platform/relay.ts";
import { WaitRoster } from "../platform/wakeups/wait-roster.ts";

/** Of those among `handles` that are the account's own agents. An agent that waits is being seen now. */
export async function presenceOf(
  { db, roster, clock }: Relay,
  accountId: string,
  handles: readonly string[],
): Promise<AgentPresence[]> {
  const rows = handles.length > 0 ? await listPresence(db, accountId, handles, roster.id) : [];
  const now = clock();
  return rows.map(({ handle, lastSeenAt, waiting }) =>
    waiting || roster.has(handle)
      ? { handle, lastSeenAt: now, waiting: true }
      : { handle, lastSeenAt: lastSeenAt && Math.min(lastSeenAt, now), waiting: false },
  );
}

/** Those of the account's agents among the holders that wait now. One call may wait for half an hour. */
export async function waitingHolders(relay: Relay, accountId: string, tasks: readonly TaskStatus[]) {
  const holders = new Set(tasks.flatMap(({ state, holder }) => (state === "claimed" && holder) || []));
  const presence = await presenceOf(relay, accountId, [...holders]);
  return new Set<string | null>(presence.flatMap(({ handle, waiting }) => (waiting ? handle : [])));
}

/** Shows the caller as waiting, until the function that it returns is called. */
export function showWaiting(
  relay: Relay,
  { handle, isOwnerActing, scope }: Caller,
): () => void | Promise<void> {
  if (isOwnerActing || scope === "read") return () => {};
  if (!relay.isolatesRequests) return relay.roster.enter(handle);
  // A request on Workers can write only on its own connection, which closes with it.
  const own = new WaitRoster(relay);
  const leave = own.enter(handle);
  return () => {
    leave();
    return own.flush();
  };
}
