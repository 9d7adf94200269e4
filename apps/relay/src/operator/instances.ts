// How the relays on one database know of each other.
import { type Instance, listInstances, renewInstance } from "@agentmail/db";
import { unlessWriteRefused } from "@agentmail/mailbox";
import { MINUTE, VERSION } from "@agentmail/protocol";
import { checkEncryptionKeys, wantedKeyId } from "../identity/custody/encryption-keys.ts";
import type { RelayParts } from "../platform/relay.ts";
import { IDLE_PURGE_EVERY_MS } from "./chore-times.ts";
import { isSetupError } from "./setup-error.ts";

/** Outlasts one missed renewal. */
const LIFE_MS = 2.5 * MINUTE;
/** A resting relay still counts as running, and renews its row only when it purges. */
export const RESTING_LIFE_MS = IDLE_PURGE_EVERY_MS + 60 * MINUTE;

/** Returns the ids of the other relays that are awake. A relay also runs where it cannot write, so that mail can be read. */
export function announceInstance(relay: RelayParts, lifeMs = LIFE_MS): Promise<string[]> {
  const { db, instanceId: id, settings } = relay;
  return renewInstance(
    db,
    { id, version: VERSION, vault: settings.vault, keyId: wantedKeyId(relay) },
    lifeMs,
  ).catch(unlessWriteRefused(relay.log, "heartbeat", []));
}

export function vaultAdvice(running: readonly Instance[]): string | undefined {
  const apart = running.filter(({ vault }) => vault !== "database").length;
  if (running.length < 2 || apart === 0) return undefined;
  return `${running.length} relays share this database, and ${apart} of them keep unlocked keys to themselves, so an unlock holds on one relay only. Set VAULT=database on all.`;
}

async function outdated(relay: RelayParts): Promise<string | undefined> {
  try {
    await checkEncryptionKeys(relay);
    return undefined;
  } catch (error) {
    if (isSetupError(error)) return error.message;
    throw error;
  }
}

/** Warns of what the others have done since this one started. */
export async function checkPeers(relay: RelayParts): Promise<void> {
  relay.log.standingWarning("relay.outdated", await outdated(relay));
  relay.log.standingWarning("vault.not_shared", vaultAdvice(await listInstances(relay.db)));
}
