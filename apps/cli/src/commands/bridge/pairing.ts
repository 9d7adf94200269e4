// Set-up's first step, for the wizard and for flags alike.
import { homedir } from "node:os";
import { join } from "node:path";
import {
  announce,
  type BridgePairingOptions,
  type BridgeProfile,
  bridgeFolder,
  findPairing,
  hasKeys,
  listRelayAgents,
  openProfile,
  pairBridge,
  pinBridgeForAll,
  requireSecureRelay,
} from "@agentmail/bridge/admin";
import { loadKeys } from "@agentmail/keystore";
import { MailError } from "@agentmail/protocol";
import { PROTECTION_NAMES, type ProtectionOptions } from "../../local/secrets.ts";
import { locateRelay, parseRelayUrl } from "../../relay/access.ts";
import { awaitRelay } from "../../relay/wake.ts";
import type { CommonOptions } from "../kinds.ts";
import { trustCommand } from "./grant.ts";
import { askBridgePassphrase, closedAtEnd, commandFor } from "./open.ts";

export interface PairingFlags extends CommonOptions, ProtectionOptions {
  code?: string;
  url?: string;
}

export type Offer = Parameters<BridgePairingOptions["review"]>[0];

export const defaultKeyFile = () => join(homedir(), ".agentmail-bridge.key");

export const describeOffer = ({ origin, passkeys }: Offer) => [
  `The bridge will act only on approvals given at ${origin} with these passkeys:`,
  ...passkeys.map(({ name }) => `- ${name}`),
];

export async function findPaired({ profile }: CommonOptions): Promise<BridgeProfile | undefined> {
  const folder = bridgeFolder(profile);
  const bridge = hasKeys(folder) ? closedAtEnd(await openProfile(folder, askBridgePassphrase)) : undefined;
  return bridge && findPairing(bridge) && bridge;
}

export function parseBridgeUrl(text: string): string {
  const url = parseRelayUrl(text, "--url");
  requireSecureRelay(url);
  return url;
}

export async function defaultUrl(paired: BridgeProfile | undefined): Promise<string> {
  return (paired && findPairing(paired)?.url) ?? (await locateRelay()).publicUrl;
}

/** So that the dashboard's line can be run again after a later step has failed. */
async function goesOnWithout(paired: BridgeProfile, url: string, error: unknown): Promise<boolean> {
  const isRefused = error instanceof MailError && !["UNAVAILABLE", "RATE_LIMITED"].includes(error.code);
  if (!isRefused || findPairing(paired)?.url !== url) return false;
  return listRelayAgents(paired).then(
    () => true,
    () => false,
  );
}

export async function pairStep(
  flags: PairingFlags,
  paired: BridgeProfile | undefined,
  { url, code, review, protection }: Omit<BridgePairingOptions, "folder" | "passphrase">,
): Promise<{ bridge: BridgeProfile; lines: string[] }> {
  const folder = bridgeFolder(flags.profile);
  const hadKeys = hasKeys(folder);
  await awaitRelay(url);
  let isOffered = false;
  const made = await pairBridge({
    ...{ folder, url, code, protection, passphrase: askBridgePassphrase },
    review(offer) {
      isOffered = true;
      return review(offer);
    },
  }).catch(async (error) => {
    if (paired && !isOffered && (await goesOnWithout(paired, url, error))) return paired;
    throw error;
  });
  if (!("handle" in made))
    return {
      bridge: made,
      lines: ["That code is used up or wrong. The earlier pairing still works, and is kept."],
    };

  const { profile, handle, fingerprint } = made;
  const bridge = closedAtEnd(profile);
  const elsewhere = await pinBridgeForAll(bridge);
  const guard = PROTECTION_NAMES[(await loadKeys(folder)).protectedBy];
  const lines = [
    `Paired as ${handle}. Its keys are in ${folder}, protected by ${guard}.`,
    ...(hadKeys && (flags.keyFile || flags.passphrase)
      ? [`The keys were there already. To guard them otherwise, run: ${commandFor(flags, "protect")}`]
      : []),
    "Check that the dashboard shows the same fingerprint:",
    `  ${fingerprint}`,
    ...(paired ? await announce(bridge) : []),
    ...elsewhere.map(
      (agent) => `If ${agent} is in local custody, run on its machine: ${trustCommand(bridge)}`,
    ),
  ];
  return { bridge, lines };
}
