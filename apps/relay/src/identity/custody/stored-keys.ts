// From keyrings to what the database holds of them, and back.
import {
  CryptoError,
  KeyHistory,
  type Keyring,
  keyIdOf,
  type PublicEpoch,
  publishEpoch,
  readPassphraseWrap,
} from "@agentmail/crypto";
import { type Database, fetchWrappedKeyring, type StoredKeys } from "@agentmail/db";
import { forbidden, LIMITS, MailError } from "@agentmail/protocol";
import type { Relay } from "../../platform/relay.ts";
import { type KeyHolding, unwrapStored, wrapForStorage } from "./encryption-keys.ts";

/** All that leaves the browser of a keyring made there. */
export interface PassphraseKeys {
  epoch: PublicEpoch;
  wrappedKeyring: Uint8Array;
}

/** Generous bounds on a wrapped keyring: a fixed part, and a part for each epoch. */
const WRAP_BYTES = { frame: 896, epoch: 128 };

/** Call it in the transaction that stores the result. */
export async function toServerKeys(
  holding: KeyHolding & Pick<Relay, "id">,
  tx: Database,
  handle: string,
  keyring: Keyring,
): Promise<StoredKeys> {
  return {
    keyId: keyring.current.keyId,
    epoch: publishEpoch({ handle, relay: holding.id }, keyring),
    wrappedKeyring: await wrapForStorage(holding, tx, handle, keyring),
  };
}

export async function loadServerKeyring(holding: KeyHolding & { db: Database }, handle: string) {
  return unwrapStored(holding, handle, await fetchWrappedKeyring(holding.db, handle));
}

const unusableKeys = (reason: string) =>
  new MailError("VALIDATION_ERROR", `The agent's keys are unusable: ${reason}. Make them again.`);

export const changedMeanwhile = () =>
  new MailError(
    "UNAVAILABLE",
    "Another change to these keys came first. Check the fingerprint, and try again.",
  );

export function requireSpareEpoch(current: number): void {
  if (current < LIMITS.keyEpochs) return;
  throw forbidden(
    `This agent has had ${LIMITS.keyEpochs} key pairs, which is the limit. Make a new agent instead.`,
  );
}

export function checkPassphraseWrap(wrappedKeyring: Uint8Array, epochs: number): void {
  if (wrappedKeyring.length > WRAP_BYTES.frame + epochs * WRAP_BYTES.epoch) {
    throw unusableKeys("the wrapped keyring is too long");
  }
  refusingUnusable(() => readPassphraseWrap(wrappedKeyring));
}

function refusingUnusable(check: () => unknown): void {
  try {
    check();
  } catch (error) {
    throw error instanceof CryptoError ? unusableKeys(error.message) : error;
  }
}

interface Lineage {
  earlier?: readonly PublicEpoch[];
  lost?: boolean;
}

/**
 * Public keys that were made elsewhere, as the epoch after `earlier`. They must be signed for this handle, so nobody
 * registers another's, and unless the earlier keys are `lost`, by those too.
 */
export function checkLocalKeys(
  { primitives, id }: Relay,
  handle: string,
  epoch: PublicEpoch,
  { earlier = [], lost = false }: Lineage = {},
): StoredKeys {
  const keyId = keyIdOf(primitives, epoch);
  const name = { handle, relay: id };
  const previous = new KeyHistory(primitives, name, earlier);
  const succeeds = lost ? undefined : previous.latest;
  const isNext = epoch.epoch === (previous.latest?.epoch ?? 0) + 1 && !previous.find(keyId);
  if (!isNext || !new KeyHistory(primitives, name, [...earlier, epoch]).trust(succeeds, keyId)) {
    throw unusableKeys("they are not the next epoch, signed for this handle on this relay");
  }
  requireSpareEpoch(earlier.length);
  // A low-order point would fail every send that names this agent.
  refusingUnusable(() => primitives.ephemeralKey().agree(epoch.encPub));
  return {
    keyId,
    epoch: { ...epoch, succession: succeeds ? epoch.succession : null },
    wrappedKeyring: new Uint8Array(),
  };
}

export function checkPassphraseKeys(
  relay: Relay,
  handle: string,
  { epoch, wrappedKeyring }: PassphraseKeys,
  lineage?: Lineage,
): StoredKeys {
  const keys = checkLocalKeys(relay, handle, epoch, lineage);
  checkPassphraseWrap(wrappedKeyring, epoch.epoch);
  return { ...keys, wrappedKeyring };
}
