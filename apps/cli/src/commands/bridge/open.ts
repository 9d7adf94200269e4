import {
  asOwner,
  type BridgeProfile,
  bridgeCommand,
  bridgeFolder,
  openProfile,
} from "@agentmail/bridge/admin";
import type { Reader } from "@agentmail/reader";
import { askPassphrase } from "../../local/secrets.ts";
import { ASSETS } from "../../process/assets.ts";
import { atEnd, remember } from "../../process/io.ts";
import type { CommonOptions } from "../kinds.ts";

export const askBridgePassphrase = () =>
  remember("passphrase", () => askPassphrase("AGENTMAIL_PASSPHRASE", "The passphrase of the bridge's keys"));

export function closedAtEnd(bridge: BridgeProfile): BridgeProfile {
  atEnd(bridge.db.close);
  return bridge;
}

/** It refuses a bridge that is not paired. */
export const openBridge = async ({ profile }: CommonOptions) =>
  asOwner(closedAtEnd(await openProfile(bridgeFolder(profile), askBridgePassphrase)));

export async function withReader<Result>(work: (reader: Reader) => Promise<Result>): Promise<Result> {
  const reader = (await import("@agentmail/reader/isolated-reader")).isolatedReader(ASSETS.readerWorker);
  return work(reader).finally(reader.close);
}

/** A command line to suggest, for the same bridge. */
export const commandFor = ({ profile }: CommonOptions, command: string, ...words: string[]) =>
  bridgeCommand(bridgeFolder(profile), command, ...words);
