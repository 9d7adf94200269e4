// What an owner is told of their bridges.
import { type BridgeRow, listBridges, takeNewlySilent } from "@agentmail/db";
import { unlessWriteRefused } from "@agentmail/mailbox";
import { LIMITS, MINUTE } from "@agentmail/protocol";
import { notifyOwner } from "../../identity/push/notify.ts";
import type { Relay } from "../../platform/relay.ts";

const SILENCE_MS = LIMITS.bridgeSilenceMinutes * MINUTE;

/** A contact in the future was stamped by a wrong clock, and a bridge that runs would have replaced it. */
export const isSilent = ({ clock }: Relay, { lastContactAt }: BridgeRow) =>
  Math.abs(clock() - lastContactAt) > SILENCE_MS;

export const isRunning = ({ clock }: Relay, { runningAt }: BridgeRow) =>
  runningAt !== null && Math.abs(clock() - runningAt) < 2.5 * LIMITS.checkInSeconds * 1000;

export async function bridgeTroubles(relay: Relay, accountId: string) {
  const bridges = await listBridges(relay.db, accountId);
  return {
    silent_bridges: bridges.filter((bridge) => isSilent(relay, bridge)).length,
    lapsed_sign_ins: bridges.reduce((sum, { lapsed }) => sum + lapsed, 0),
  };
}

export async function reportSilentBridges(relay: Relay): Promise<void> {
  const now = relay.clock();
  const silent = await takeNewlySilent(relay.db, now - SILENCE_MS, now + SILENCE_MS).catch(
    unlessWriteRefused(relay.log, "silent_bridges", []),
  );
  for (const accountId of silent) await notifyOwner(relay, accountId, "bridge");
}
