// Turns rows of the outbox into one request.
import { keyIdOf } from "@agentmail/crypto";
import { type DueItem, fetchWholeMessages, findTasks, lookUpAgents } from "@agentmail/db";
import { type Failure, type Item, LIMITS, splitRemote } from "@agentmail/protocol";
import type { Relay } from "../../../platform/relay.ts";
import { profileOf } from "../profiles.ts";
import { stateOf } from "../task-state.ts";

/** In base64 they still fit a request. One message always does. */
const BATCH_BYTES = 512 * 1024;
const BATCH_EPOCHS = 300;

export interface Outgoing {
  row: DueItem;
  item: Item;
}

export const laneOf = ({ handle, remote }: DueItem) => `${handle} ${remote}`;

const needsConsent = ({ kind }: DueItem) => kind === "mail" || kind === "ask";
const isAsking = (row: DueItem) => row.kind === "ask" || (row.kind === "mail" && row.laneState !== "open");

/** Of each lane a start that fits. A lane ends at its first question to the other relay. */
function choose(rows: DueItem[], epochsOf: (handle: string) => number): DueItem[] {
  const [ended, senders] = [new Set<string>(), new Set<string>()];
  let [bytes, epochs] = [0, 0];
  return rows.filter((row, at) => {
    const size = isAsking(row) ? 0 : Math.min(row.size, 2 * LIMITS.attachmentBytes);
    const keys = senders.has(row.handle) ? 0 : epochsOf(row.handle);
    const fits =
      !ended.has(laneOf(row)) && (at === 0 || (bytes + size <= BATCH_BYTES && epochs + keys <= BATCH_EPOCHS));
    if (!fits || isAsking(row)) ended.add(laneOf(row));
    if (!fits) return false;
    senders.add(row.handle);
    [bytes, epochs] = [bytes + size, epochs + keys];
    return true;
  });
}

/** `ended` are the rows that need no request. */
export async function composeBatch(relay: Relay, due: DueItem[]) {
  const { db, primitives } = relay;
  const isWithdrawn = (row: DueItem) => needsConsent(row) && !row.crosses;
  const ended: { position: number; failure: Failure | null }[] = due
    .filter(isWithdrawn)
    .map(({ position }) => ({ position, failure: "withdrawn" }));
  const agents = await lookUpAgents(db, [...new Set(due.map(({ handle }) => handle))]);
  const agentOf = (handle: string) => agents.find((agent) => agent.handle === handle);
  const rows = choose(
    due.filter((row) => !isWithdrawn(row)),
    (handle) => agentOf(handle)?.epochs.length ?? 0,
  );
  const idsOf = (kind: DueItem["kind"]) =>
    rows.flatMap((row) => (row.kind === kind && !isAsking(row) && row.messageId) || []);
  const [messages, tasks] = await Promise.all([
    fetchWholeMessages(db, idsOf("mail")),
    findTasks(db, idsOf("task")),
  ]);

  function itemOf(row: DueItem): Item | undefined {
    const { kind, messageId, sealedKey, expectsReply, action, taskId } = row;
    const between = { from: row.handle, to: splitRemote(row.remote)?.handle ?? "" };
    if (isAsking(row)) {
      const keys = agentOf(row.handle)?.epochs.at(-1);
      return keys && { type: "ask", ...between, keyId: keyIdOf(primitives, keys) };
    }
    if (kind === "keys") return { type: kind, ...between };
    if (!messageId) return undefined;
    const about = { ...between, id: messageId };
    if (kind === "read") return { type: kind, ...about, at: row.queuedAt };
    if (kind === "deleted" || kind === "withdraw") return { type: kind, ...about };
    if (kind === "action") return action && taskId ? { type: kind, ...about, taskId, action } : undefined;
    if (kind === "task") {
      const task = tasks.find((found) => found.messageId === messageId);
      return task && { type: kind, ...about, task: stateOf(relay, task) };
    }
    const envelope = messages.get(messageId);
    // It was trimmed after the other relay took it, and that one has been restored since.
    if (!envelope || !sealedKey) return { type: "confirm", ...about };
    return { type: "mail", ...between, envelope, recipientKey: sealedKey, expectsReply, action };
  }

  const batch: Outgoing[] = [];
  for (const row of rows) {
    const item = itemOf(row);
    if (item) batch.push({ row, item });
    else ended.push({ position: row.position, failure: null });
  }
  const signs = (handle: string) =>
    batch.some(({ item }) => item.from === handle && (item.type === "mail" || item.type === "keys"));
  return {
    batch,
    ended,
    profiles: agents.filter(({ handle }) => signs(handle)).map((agent) => profileOf(agent)),
  };
}
