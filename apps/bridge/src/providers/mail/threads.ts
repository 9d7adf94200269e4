// Which messages make a conversation, and in which order, by the same rules for every provider.
import type { Listed } from "../mail-provider.ts";
import { kinOf } from "./headers.ts";

// Senders write the headers, so every walk along them is bounded.
export const MOST_PER_FOLDER = 300;
const MOST_ROUNDS = 8;
const MOST_IDS = 100;

/** Only those that ids link to `start`: a search matches parts of ids, and servers join strangers by subject. */
export function relatives(start: Listed, candidates: Listed[]) {
  const ids = new Set(kinOf(start.head));
  const unlinked = new Map(candidates.map((message) => [message, kinOf(message.head)]));
  unlinked.delete(start);
  // A set's iterator also visits what is added on the way.
  for (const id of ids)
    for (const [message, its] of unlinked) {
      if (!its.includes(id)) continue;
      unlinked.delete(message);
      for (const other of its) ids.add(other);
    }
  return { ids, messages: candidates.filter((message) => !unlinked.has(message)) };
}

/** Round by round, the ids that have yet to be searched for. `known` gives what has been found so far. */
export function* idsToSearch(start: Listed, known: () => Listed[]): Generator<string[]> {
  const asked = new Set<string>();
  for (let round = 0; round < MOST_ROUNDS; round++) {
    const fresh = [...relatives(start, known()).ids].filter((id) => !asked.has(id));
    const affordable = fresh.slice(0, MOST_IDS - asked.size);
    if (affordable.length === 0) return;
    for (const id of affordable) asked.add(id);
    yield affordable;
  }
}

/** Of several copies, the first given stays. */
export function oldestFirst(messages: Listed[], breakTie: (one: Listed, other: Listed) => number = () => 0) {
  const once = new Map(messages.toReversed().map((listed) => [listed.identity, listed]));
  // Arrival is known only to the second, and a reply names more ancestors than its parent.
  const depth = ({ head }: Listed) => new Set(kinOf(head)).size;
  return [...once.values()].sort(
    (a, b) => a.receivedAt - b.receivedAt || depth(a) - depth(b) || breakTie(a, b),
  );
}
