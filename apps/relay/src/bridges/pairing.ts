// A bridge's side of pairing. The code is its only credential.

import type { Database } from "@agentmail/db";
import { insertBridge, listBridges, listPasskeys, lockAccount, spendPairing } from "@agentmail/db";
import { type BRIDGE_PAIRING, type HandlersOn, LIMITS, MailError } from "@agentmail/protocol";
import { checkLocalKeys } from "../custody/stored-keys.ts";
import { deadCode, usablePairing } from "../pairing/usable-code.ts";
import { author, type Relay } from "../relay.ts";
import { valid } from "../sign-in/lifetimes.ts";
import { hashSecret, newToken } from "../sign-in/secrets.ts";
import { actorOf } from "../sign-in/sessions.ts";

export const TOKEN_PREFIX = "am_bridge_";

export async function requireRoomForBridge(db: Database, accountId: string): Promise<void> {
  if ((await listBridges(db, accountId)).length < LIMITS.bridgesPerAccount) return;
  throw new MailError(
    "FORBIDDEN",
    `An account may have ${LIMITS.bridgesPerAccount} bridges. Revoke one first.`,
  );
}

async function requirePasskeys(db: Database, accountId: string) {
  const passkeys = await listPasskeys(db, accountId);
  if (passkeys.length > 0) return passkeys;
  throw new MailError(
    "FORBIDDEN",
    "A bridge acts only on a passkey's word, and the account has none. Add one first.",
  );
}

export function pairingHandlers(relay: Relay): HandlersOn<typeof BRIDGE_PAIRING> {
  const { db } = relay;
  return {
    async preview({ code }) {
      const { handle, accountId } = await usablePairing(relay, code, "bridge");
      return { handle, origin: relay.settings.publicUrl, passkeys: await requirePasskeys(db, accountId) };
    },
    async pair({ code, epoch }) {
      const { handle, accountId, displayName, hash } = await usablePairing(relay, code, "bridge");
      const keys = checkLocalKeys(relay.primitives, handle, epoch);
      const token = `${TOKEN_PREFIX}${newToken(relay).token}`;
      const by = author(relay, actorOf(accountId));
      await db.transaction(async (tx) => {
        const isSpent =
          (await lockAccount(tx, accountId)) &&
          (await spendPairing(tx, hash, valid("pairing", by.now), keys.keyId));
        if (!isSpent) throw deadCode();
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
      return { token };
    },
  };
}
