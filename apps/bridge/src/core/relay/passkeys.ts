// The passkeys whose word the bridge takes: those it pinned at pairing, and later ones that a pinned one vouched for.
import { endorsementChallenge } from "@agentmail/approvals";
import { fromBase64, toBase64 } from "@agentmail/crypto";
import type { Assertion, BridgeReply } from "@agentmail/protocol";
import { recordOwner } from "../../store/audit-log.ts";
import { type Pairing, readSetting, writeSetting } from "../../store/settings.ts";
import type { Sqlite } from "../../store/sqlite.ts";

export const pinnedPasskeys = (db: Sqlite) => readSetting(db, "passkeys") ?? { at: 0, passkeys: [] };

export function pinPasskeys(
  db: Sqlite,
  at: number,
  passkeys: { credentialId: string; publicKey: Uint8Array }[],
) {
  const stored = passkeys.map(({ credentialId, publicKey }) => ({
    credentialId,
    publicKey: toBase64(publicKey),
  }));
  writeSetting(db, "passkeys", { at, passkeys: stored });
}

export async function isSignedByOwner(
  db: Sqlite,
  { origin }: Pairing,
  challenge: Uint8Array,
  assertion: Assertion,
) {
  const { checkAssertion } = await import("@agentmail/approvals/assertion");
  // No counter is kept: a challenge names one request, which the bridge spends once.
  const passkeys = pinnedPasskeys(db).passkeys.map((key) => ({
    ...key,
    publicKey: fromBase64(key.publicKey),
    counter: 0,
  }));
  return (await checkAssertion(challenge, assertion, { origin, passkeys })) !== undefined;
}

/** The relay's word is enough to drop a passkey, and never to add one. */
export async function followPasskeys(
  db: Sqlite,
  pairing: Pairing,
  { passkeys, endorsement }: BridgeReply<"check_in">,
) {
  const record = (action: string, count: number) =>
    recordOwner(db, Date.now(), { action, detail: { passkeys: count } });
  const isNew = () => endorsement !== null && endorsement.at > pinnedPasskeys(db).at;
  if (endorsement && isNew()) {
    const challenge = endorsementChallenge(pairing.handle, endorsement.at, endorsement.passkeys);
    if ((await isSignedByOwner(db, pairing, challenge, endorsement.assertion)) && isNew()) {
      pinPasskeys(db, endorsement.at, endorsement.passkeys);
      record("pin_passkeys", endorsement.passkeys.length);
    }
  }
  const pinned = pinnedPasskeys(db);
  const kept = pinned.passkeys.filter(({ credentialId }) => passkeys.includes(credentialId));
  if (kept.length === pinned.passkeys.length) return;
  writeSetting(db, "passkeys", { ...pinned, passkeys: kept });
  record("drop_passkeys", pinned.passkeys.length - kept.length);
}

export const isPinned = (db: Sqlite, passkey: string | null | undefined) =>
  pinnedPasskeys(db).passkeys.some(({ credentialId }) => credentialId === passkey);
