import {
  type BridgeProfile,
  bridgeCommand,
  bridgeFolder,
  openProfile,
  pairingOf,
} from "@agentmail/bridge/profile";
import { askPassphrase } from "../local/secrets.ts";

export interface BridgeOptions {
  profile?: string;
  json?: boolean;
}

let passphrase: Promise<string> | undefined;

export function askBridgePassphrase(): Promise<string> {
  passphrase ??= askPassphrase("AGENTMAIL_PASSPHRASE", "The passphrase of the bridge's keys");
  return passphrase;
}

/** It refuses a bridge that is not paired. */
export async function openBridge({ profile }: BridgeOptions): Promise<BridgeProfile> {
  const bridge = await openProfile(bridgeFolder(profile), askBridgePassphrase);
  pairingOf(bridge);
  return bridge;
}

/** A command line to suggest, for the same bridge. */
export const commandFor = ({ profile }: BridgeOptions, command: string, ...words: string[]) =>
  bridgeCommand(bridgeFolder(profile), command, ...words);
