// Moves every keyring in server custody to ENCRYPTION_KEY, a batch to a call, while the relays keep serving.
import { CryptoError } from "@agentmail/crypto";
import {
  beginKeyRotation,
  countKeyringsNotUnder,
  findKeyState,
  finishKeyRotation,
  listInstances,
  rewrapKeyrings,
} from "@agentmail/db";
import { forbidden, type RotationState, type RotationStep } from "@agentmail/protocol";
import { rewrapVault } from "../identity/custody/database-vault.ts";
import { backupKeyOf, unwrapStored, wantedKeyId, wrapUnder } from "../identity/custody/encryption-keys.ts";
import { wrapRelaySecret } from "../identity/custody/relay-secret.ts";
import { author, type Relay } from "../platform/relay.ts";

const BATCH = 50;

export async function rotationState(relay: Relay): Promise<RotationState> {
  const wanted = wantedKeyId(relay);
  const state = await findKeyState(relay.db);
  const pending = state?.current !== wanted || state.retiring.length > 0;
  return { pending, remaining: pending ? await countKeyringsNotUnder(relay.db, wanted) : 0 };
}

async function begin(relay: Relay): Promise<void> {
  const wanted = wantedKeyId(relay);
  if ((await findKeyState(relay.db))?.current === wanted) return;
  const others = (await listInstances(relay.db)).filter(
    ({ id, keyId }) => id !== relay.instanceId && keyId !== wanted,
  );
  if (others.length > 0)
    throw forbidden(
      `Another ENCRYPTION_KEY is set on ${others.length} of this database's relays, so nothing was changed. Give all of them the new key first. One that has crashed is forgotten within 3 minutes, or 13 hours if it was idle.`,
    );
  await beginKeyRotation(relay.db, author(relay, "admin"), {
    current: wanted,
    backupKey: backupKeyOf(relay, wanted),
    relaySecret: wrapRelaySecret(relay, wanted, relay.secret),
  });
}

export async function rotateOneBatch(relay: Relay, after: string): Promise<RotationStep> {
  await begin(relay);
  const handles = await rewrapKeyrings(relay.db, { after, limit: BATCH }, ({ handle, wrapped }, keyId) => {
    try {
      return wrapUnder(relay, keyId, handle, unwrapStored(relay, handle, wrapped));
    } catch (error) {
      if (!(error instanceof CryptoError)) throw error;
      throw forbidden(
        `The keyring of ${handle} opens with none of this relay's keys. Add its key to PREVIOUS_ENCRYPTION_KEYS, or delete that agent, and run this again.`,
      );
    }
  });
  const last = handles[BATCH - 1];
  if (last) return { rewrapped: handles.length, next_after: last };
  await rewrapVault(relay);
  // If `after` passed some over, they are found from the start.
  return {
    rewrapped: handles.length,
    next_after: (await finishKeyRotation(relay.db, author(relay, "admin"))) ? null : "",
  };
}
