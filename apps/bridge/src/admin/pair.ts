import { createKeyring, fingerprintOf, publishEpoch } from "@agentmail/crypto";
import { nodePrimitives } from "@agentmail/crypto/node";
import { type Protection, storeKeys } from "@agentmail/keystore";
import { refuse } from "@agentmail/keystore/refuse";
import { isLoopbackUrl } from "@agentmail/protocol";
import { linked, pairingLink } from "../core/relay/link.ts";
import { pinPasskeys } from "../core/relay/passkeys.ts";
import { configure } from "../store/audit-log.ts";
import { type BridgeProfile, hasKeys, hasStore, openProfile, openWithKeys } from "../store/profile.ts";
import { readSetting, writeSetting } from "../store/settings.ts";

export interface BridgePairingOptions {
  folder: string;
  url: string;
  code: string;
  /** Shown what is about to be pinned, before the code is spent. It throws to stop. */
  review(offer: { origin: string; passkeys: { name: string }[] }): Promise<void>;
  /** For new keys. */
  protection(): Promise<Protection>;
  /** For keys that are there already, if one protects them. */
  passphrase(): Promise<string>;
}

/** Whoever could change the traffic at pairing would choose the passkeys that the bridge obeys. */
export function requireSecureRelay(url: string): void {
  if (url.startsWith("https:") || isLoopbackUrl(url)) return;
  throw refuse(`A relay on another machine must be reached by https, and ${url} is not. Correct --url.`);
}

export const fingerprintOfBridge = ({ keyring }: BridgeProfile) => fingerprintOf(keyring.current.keyId);

async function openOrMake({ folder, protection, passphrase }: BridgePairingOptions): Promise<BridgeProfile> {
  if (hasKeys(folder)) return openProfile(folder, passphrase);
  if (hasStore(folder))
    throw refuse(
      `${folder} has a bridge's data but not its keys. Put keys.json back, or move the folder away.`,
    );
  const keyring = createKeyring(nodePrimitives);
  await storeKeys(folder, keyring, await protection());
  return openWithKeys(folder, keyring);
}

/** It refuses a code that cannot pair, and spends none. */
export const previewPairing = (url: string, code: string) => pairingLink(url)("preview", { code });

/** Pairing again keeps the keys, mail accounts and grants, and pins the passkeys afresh. */
export async function pairBridge(options: BridgePairingOptions) {
  const { url, code } = options;
  requireSecureRelay(url);
  const { handle, relayId, origin, passkeys } = await previewPairing(url, code);
  await options.review({ origin, passkeys });
  const profile = await openOrMake(options);
  const { db, keyring } = profile;
  const { token } = await pairingLink(url)("pair", {
    code,
    epoch: publishEpoch({ handle, relay: relayId }, keyring),
  });
  configure(db, { action: "pair", detail: { bridge: handle, passkeys: passkeys.length } }, () => {
    writeSetting(db, "pairing", { url, origin, handle, token });
    pinPasskeys(db, 0, passkeys);
  });
  return { profile, handle, fingerprint: fingerprintOfBridge(profile) };
}

export const findPairing = ({ db }: BridgeProfile) => readSetting(db, "pairing");

/** With its way to the relay. It refuses a bridge that is not paired. */
export const asOwner = (profile: BridgeProfile) => ({ ...linked(profile), clock: Date.now });
