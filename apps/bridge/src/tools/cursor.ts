// Where a list from a provider goes on. By time where it can, so that mail which arrives or leaves meanwhile shifts nothing.
import { createHash } from "node:crypto";
import { fieldError, LIMITS, quote } from "@agentmail/protocol";

export interface Resumption {
  /** Only mail that arrived before this. */
  until?: number;
  /** How many to count off. */
  skip: number;
  /** Marks of the latest that were shown of those that arrived at the very end of that time. */
  seen?: string[];
}

interface Arrival {
  identity: string;
  receivedAt: number;
}

const CURSOR = /^m1_([0-9a-z]{0,10})_([0-9a-z]{1,4})_((?:[0-9a-f]{6}){0,50})$/;

const markOf = ({ identity }: Arrival) => createHash("sha256").update(identity).digest("hex").slice(0, 6);

export function parseCursor(text: string | undefined): Resumption & { seen: string[] } {
  if (text === undefined) return { skip: 0, seen: [] };
  const [, until, skip, marks] = CURSOR.exec(text.trim()) ?? [];
  if (!skip) {
    const message = `"before" is ${quote(text)}, which is not this list's cursor. Pass next_before unchanged.`;
    throw fieldError("before", message);
  }
  return {
    until: until ? Number.parseInt(until, 36) : undefined,
    skip: Number.parseInt(skip, 36),
    seen: marks?.match(/.{6}/g) ?? [],
  };
}

export const continuing = (hasMore: boolean, { until, skip, seen = [] }: Resumption) => ({
  has_more: hasMore,
  next_before: hasMore ? `m1_${until?.toString(36) ?? ""}_${skip.toString(36)}_${seen.join("")}` : null,
});

/** Copies of a message have the same mark, so each mark stands for one. */
export function unseen<Mail extends Arrival>({ until, seen = [] }: Resumption, found: readonly Mail[]) {
  const marks = [...seen];
  return found.filter((mail) => {
    const at = mail.receivedAt + 1 === until ? marks.indexOf(markOf(mail)) : -1;
    if (at >= 0) marks.splice(at, 1);
    return at < 0;
  });
}

/** For a list that is newest first. */
export function afterNewest(from: Resumption, shown: readonly Arrival[]): Resumption {
  const last = shown.at(-1)?.receivedAt;
  if (last === undefined) return from;
  const until = Math.max(last, 0) + 1;
  const { skip, seen = [] } = from.until === until ? from : { skip: 0 };
  const ties = [...seen, ...shown.filter(({ receivedAt }) => receivedAt === last).map(markOf)];
  const counted = Math.max(ties.length - LIMITS.pageSize, 0);
  return { until, skip: skip + counted, seen: ties.slice(counted) };
}
