// What an owner does about keys: their own agent's, and its correspondents'.
import { fingerprintOf, KeyHistory, rotateKeyring } from "@agentmail/crypto";
import { acceptPin, fetchPins, fetchWrappedKeyring, lookUpAgents, replaceKeyring } from "@agentmail/db";
import { MailError, nameOf, shownHandle } from "@agentmail/protocol";
import { unwrapStored } from "../../identity/custody/encryption-keys.ts";
import { changedMeanwhile, requireSpareEpoch, toServerKeys } from "../../identity/custody/stored-keys.ts";
import { author, type Relay } from "../../platform/relay.ts";

/** Starts a new epoch for an agent in server custody. Returns the new fingerprint. */
export async function rotateServerKeys(relay: Relay, actor: string, handle: string): Promise<string> {
  const replaces = await fetchWrappedKeyring(relay.db, handle);
  const keyring = unwrapStored(relay, handle, replaces);
  requireSpareEpoch(keyring.current.epoch);
  const fingerprint = await relay.db.transaction(async (tx) => {
    const keys = await toServerKeys(relay, tx, handle, rotateKeyring(relay.primitives, keyring));
    if (!(await replaceKeyring(tx, author(relay, actor), { handle, replaces, keys })))
      throw changedMeanwhile();
    return fingerprintOf(keys.keyId);
  });
  relay.onOutboxQueued();
  return fingerprint;
}

/** Pins the peer's current key, but only if it has the fingerprint that the owner compared. */
export async function acceptChangedKey(
  relay: Relay,
  actor: string,
  { handle, peer, fingerprint }: { handle: string; peer: string; fingerprint: string },
): Promise<void> {
  const { db, primitives } = relay;
  const [[entry], [pin]] = await Promise.all([
    lookUpAgents(db, [peer]),
    fetchPins(db, { handle, peers: [peer] }),
  ]);
  const next = new KeyHistory(primitives, nameOf(peer, relay.id), entry?.epochs ?? []).accept(pin);
  const move = next && { author: author(relay, actor), handle, peer, ...next, replaces: pin?.keyId ?? null };
  const accepted =
    move && fingerprintOf(move.keyId) === fingerprint && (await acceptPin(db, move, move.distrusted ?? []));
  if (!accepted) {
    throw new MailError(
      "KEY_CHANGED",
      `The current key of ${shownHandle(peer)} has another fingerprint, or is older than the pinned one. Compare it again.`,
    ).about("fingerprint");
  }
}
