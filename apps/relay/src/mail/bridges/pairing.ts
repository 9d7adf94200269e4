// A bridge's side of pairing. The code is its only credential.

import { sameBytes, toHex } from "@agentmail/crypto";
import type { Database } from "@agentmail/db";
import {
  deleteBridge,
  insertBridge,
  listBridges,
  listPasskeys,
  lockAccount,
  spendPairing,
} from "@agentmail/db";
import { type BRIDGE_PAIRING, forbidden, type HandlersOn, LIMITS } from "@agentmail/protocol";
import { checkLocalKeys } from "../../identity/custody/stored-keys.ts";
import { valid } from "../../identity/sign-in/lifetimes.ts";
import { hashSecret, newToken } from "../../identity/sign-in/secrets.ts";
import { actorOf } from "../../identity/sign-in/sessions.ts";
import { deadCode, usablePairing } from "../../identity/usable-code.ts";
import { author, type Relay } from "../../platform/relay.ts";
import { withdrawOrphans } from "../approvals/withdraw.ts";

export const TOKEN_PREFIX = "am_bridge_";

export const newBridgeHandle = ({ primitives }: Relay) => `bridge-${toHex(primitives.randomBytes(6))}`;

export async function requireRoomForBridge(db: Database, accountId: string): Promise<void> {
  if ((await listBridges(db, accountId)).length < LIMITS.bridgesPerAccount) return;
  throw forbidden(`An account may have ${LIMITS.bridgesPerAccount} bridges. Revoke one first.`);
}

async function requirePasskeys(db: Database, accountId: string) {
  const passkeys = await listPasskeys(db, accountId);
  if (passkeys.length > 0) return passkeys;
  throw forbidden("A bridge acts only on a passkey's word, and the account has none. Add one first.");
}

export function pairingHandlers(relay: Relay): HandlersOn<typeof BRIDGE_PAIRING> {
  const { db } = relay;
  return {
    async preview({ code }) {
      const { handle, accountId } = await usablePairing(relay, code, "bridge");
      return {
        handle,
        relayId: relay.id,
        origin: relay.settings.publicUrl,
        passkeys: await requirePasskeys(db, accountId),
      };
    },
    async pair({ code, epoch }) {
      const { handle, accountId, displayName, hash } = await usablePairing(relay, code, "bridge");
      const keys = checkLocalKeys(relay, handle, epoch);
      const token = `${TOKEN_PREFIX}${newToken(relay).token}`;
      const by = author(relay, actorOf(accountId));
      await db.transaction(async (tx) => {
        const isSpent =
          (await lockAccount(tx, accountId)) &&
          (await spendPairing(tx, hash, valid("pairing", by.now), keys.keyId));
        if (!isSpent) throw deadCode();
        // Only the same machine can sign with the same keys.
        for (const earlier of await listBridges(tx, accountId))
          if (sameBytes(earlier.keyId, keys.keyId)) await deleteBridge(tx, by, earlier);
        await requireRoomForBridge(tx, accountId);
        const pinnedPasskeys = (await requirePasskeys(tx, accountId)).map(({ credentialId }) => credentialId);
        const bridge = {
          handle,
          accountId,
          name: displayName ?? handle,
          tokenHash: hashSecret(relay, token),
        };
        await insertBridge(tx, by, { ...bridge, pinnedPasskeys }, keys);
      });
      await withdrawOrphans(relay, { accountId });
      return { token };
    },
  };
}
