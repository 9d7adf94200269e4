// A task's state as it travels. Its sender's relay decides, and the others follow.
import { findTasks, mirrorTask, type Peer, type Task } from "@agentmail/db";
import { nameOf, type RemoteTaskState, splitRemote } from "@agentmail/protocol";
import type { Relay } from "../../platform/relay.ts";
import { wakeForTasks } from "../tasks/wake.ts";

function partyOf({ id }: Relay, handle: string): string {
  const name = nameOf(handle, id);
  return `${name.handle}/${name.relay}`;
}

export const stateOf = (relay: Relay, { state, holder, changedBy, version }: Task): RemoteTaskState => ({
  state,
  holder: holder && partyOf(relay, holder),
  by: changedBy && partyOf(relay, changedBy),
  version,
});

/** It does nothing unless the task is that relay's, and the state is one that the task can have. */
export async function followTask(relay: Relay, peer: Peer, id: string, told: RemoteTaskState): Promise<void> {
  const [task] = await findTasks(relay.db, [id]);
  const sender = task && splitRemote(task.sender);
  if (!task || sender?.relay !== peer.relayId || sender.domain !== peer.domain) return;
  const among = (handles: string[], party: string | null) =>
    handles.find((handle) => partyOf(relay, handle) === party) ?? null;
  const { state, version } = told;
  const holder = state === "open" ? null : among(task.candidates, told.holder);
  if (holder === null && (state === "claimed" || state === "done")) return;
  const now = relay.clock();
  const by = among([...task.candidates, task.sender], told.by);
  if (await mirrorTask(relay.db, now, { id, state, holder, by, version })) await wakeForTasks(relay, now);
}
