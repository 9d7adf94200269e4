// What API keys and account tokens have in common.

import { fieldError, formatTime, nearestStorableTime, type TokenSummary } from "@agentmail/protocol";
import { hasEnded } from "../identity/authenticate.ts";
import type { Relay } from "../platform/relay.ts";

export function readEnd({ clock }: Relay, expiresAt: string | undefined): number | null {
  if (expiresAt === undefined) return null;
  if (Date.parse(expiresAt) > clock()) return nearestStorableTime(Date.parse(expiresAt));
  throw fieldError("expires_at", "That time has passed. Give a later one, or none.");
}

type Stored = Pick<TokenSummary, "id" | "name" | "hint"> & {
  createdAt: number;
  lastUsedAt: number | null;
  endsAt: number | null;
};

export const presentCredential = ({
  id,
  name,
  hint,
  createdAt,
  lastUsedAt,
  endsAt,
}: Stored): TokenSummary => ({
  id,
  name,
  hint,
  created_at: formatTime(createdAt),
  last_used_at: formatTime(lastUsedAt),
  expires_at: formatTime(endsAt),
});

/** Revokes those that have expired and stand in a new one's way, by their name or their number. Gives the others. */
export async function makeWay(
  relay: Relay,
  all: Stored[],
  name: string,
  most: number,
  revoke: (id: string) => Promise<unknown>,
) {
  const isInTheWay = (each: Stored) =>
    hasEnded(relay, each) && (all.length >= most || each.name.toLowerCase() === name.toLowerCase());
  const gone = all.filter(isInTheWay);
  for (const { id } of gone) await revoke(id);
  return all.filter((each) => !gone.includes(each));
}
