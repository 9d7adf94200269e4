// Agents whose keys are on the bridge's own machine. The two pin each other with no word from the relay.
import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { fingerprintOf, type Pin, sameBytes } from "@agentmail/crypto";
import { changeTrust, readTrust } from "@agentmail/keystore";
import { configFolder } from "@agentmail/keystore/own-files";
import { findProfile, handleOf, holdsKeys, profileName } from "@agentmail/keystore/profile";
import { isLoopbackUrl } from "@agentmail/protocol";
import { findPinned, listGrants } from "../store/grants.ts";
import { type BridgeProfile, pairingOf } from "../store/profile.ts";
import { findGrantee, type Grantee } from "./grants.ts";

interface LocalAgent {
  folder: string;
  own: Pin;
  allowsReview: boolean;
}

const placeOf = (url: string) => (isLoopbackUrl(url) ? `loopback:${new URL(url).port}` : new URL(url).origin);

/** The newest keys first. */
async function profilesOf(bridge: BridgeProfile, handle: string): Promise<LocalAgent[]> {
  const { url, origin } = pairingOf(bridge);
  const root = join(configFolder(), "profiles");
  const found: LocalAgent[] = [];
  for (const name of await readdir(root).catch(() => [])) {
    const folder = join(root, name);
    // Another agent's damaged profile is no reason to refuse this one.
    const profile = holdsKeys({ folder }) && (await findProfile(folder).catch(() => undefined));
    if (!profile || handleOf(profile) !== handle) continue;
    if (![url, origin].map(placeOf).includes(placeOf(profile.url))) continue;
    const { pins, review_key } = await readTrust(folder);
    const own = pins.get(handle);
    if (own) found.push({ folder, own, allowsReview: review_key !== null });
  }
  return found.sort((one, other) => other.own.epoch - one.own.epoch);
}

/** As `findGrantee`, but an agent with a profile here has to have that profile's key. */
export async function identifyAgent(
  bridge: BridgeProfile,
  handle: string,
  fingerprint?: string,
): Promise<Grantee> {
  const [local] = await profilesOf(bridge, handle);
  return findGrantee(bridge, handle, fingerprint ?? (local && fingerprintOf(local.own.keyId)));
}

/** In each profile here that has the key that was granted. Gives those profiles. */
export async function pinBridgeFor(bridge: BridgeProfile, agent: string) {
  const granted = findPinned(bridge.db, agent);
  const { epoch, keyId } = bridge.keyring.current;
  const profiles = (await profilesOf(bridge, agent)).filter(
    ({ own }) => granted && sameBytes(own.keyId, granted.keyId),
  );
  for (const { folder } of profiles)
    await changeTrust(folder, ({ pins }) => void pins.set(pairingOf(bridge).handle, { epoch, keyId }));
  return profiles.map(({ folder, allowsReview }) => ({ name: profileName(folder), allowsReview }));
}

/** After pairing again, when the bridge has a new handle. Gives the granted agents that have no profile here. */
export async function pinBridgeForAll(bridge: BridgeProfile): Promise<string[]> {
  const elsewhere = [];
  for (const agent of new Set(listGrants(bridge.db).map((grant) => grant.agent))) {
    if ((await pinBridgeFor(bridge, agent)).length === 0) elsewhere.push(agent);
  }
  return elsewhere;
}
