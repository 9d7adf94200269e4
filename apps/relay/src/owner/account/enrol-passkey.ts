import {
  countRecoveryCodes,
  deleteBridge,
  findPasskey,
  insertPasskey,
  listBridges,
  listPasskeys,
  setRecovery,
  spendChallenge,
  withdrawPairings,
} from "@agentmail/db";
import {
  ATTEMPT_HEADER,
  forbidden,
  LIMITS,
  MailError,
  newPasskeyRequest,
  PASSKEY_CHECK_HEADER,
  type PasskeyCheck,
  type RecoveryCodes,
} from "@agentmail/protocol";
import type { Context } from "hono";
import { findOrMake, seedOf } from "../../identity/attempt.ts";
import type { SignedIn } from "../../identity/context.ts";
import { findRecoveryCodes, issueRecoveryCodes } from "../../identity/sign-in/recovery-codes.ts";
import { lockLiveAccount } from "../../identity/sign-in/sessions.ts";
import { BASIS, checkProof, proves, spendCodeProof } from "../../identity/supervision/proofs.ts";
import { withdrawOrphans } from "../../mail/approvals/withdraw.ts";
import { readBody } from "../../platform/http/arguments.ts";
import type { Relay } from "../../platform/relay.ts";

type Enrolled = RecoveryCodes & PasskeyCheck;

export function requireRoomForPasskey(passkeys: readonly unknown[]): void {
  if (passkeys.length < LIMITS.passkeysPerAccount) return;
  throw forbidden(`An account may have ${LIMITS.passkeysPerAccount} passkeys. Remove one first.`);
}

export async function enrolPasskey(relay: Relay, context: Context<SignedIn>): Promise<Enrolled> {
  const { db } = relay;
  const { visitor, accountId, by } = context.var;
  const { name, credential } = await readBody(context, newPasskeyRequest);
  const seed = seedOf(relay, context);

  /** A repeat checks no passkey, so it gives no proof of a check. */
  async function findEnrolled(): Promise<Enrolled | undefined> {
    if (!context.req.header(ATTEMPT_HEADER)) return undefined;
    if ((await findPasskey(db, credential.id))?.accountId !== accountId) return undefined;
    return { recovery_codes: (await findRecoveryCodes(relay, db, seed)) ?? null };
  }

  return findOrMake(findEnrolled, async () => {
    const { verifyEnrolment } = await import("../../identity/sign-in/webauthn.ts");
    const verified = await verifyEnrolment(relay, visitor.account, credential);
    const { id, recovery_codes } = await db.transaction(async (tx) => {
      const account = await lockLiveAccount(tx, accountId);
      const earlier = await listPasskeys(tx, accountId);
      requireRoomForPasskey(earlier);
      const proof = context.req.header(PASSKEY_CHECK_HEADER) ?? "";
      await spendCodeProof(relay, tx, visitor, proof, earlier);
      // After a recovery, a bridge would go on trusting the lost passkey, and could never learn of this one.
      if (!proves(relay, visitor, proof, earlier.map(BASIS.passkey)))
        for (const bridge of await listBridges(tx, accountId)) await deleteBridge(tx, by, bridge);
      const added =
        verified &&
        (await spendChallenge(tx, verified.challenge)) &&
        (await insertPasskey(tx, by, { ...verified.passkey, accountId, name }));
      if (!added) {
        throw new MailError(
          "VALIDATION_ERROR",
          `The new passkey came late, does not verify or is enrolled already. Try again, at ${relay.settings.publicUrl}.`,
        );
      }
      if (account.recoveryAt !== null)
        await setRecovery(tx, by, accountId, { recoveryAt: null, action: "finish" });
      if (earlier.length === 0) await withdrawPairings(tx, accountId);
      // Codes from before a first passkey were made with a cookie alone, and could replace it.
      const keepsCodes = earlier.length > 0 && (await countRecoveryCodes(tx, accountId)) > 0;
      return {
        id: added,
        recovery_codes: keepsCodes ? null : await issueRecoveryCodes(relay, tx, by, accountId, seed),
      };
    });
    await withdrawOrphans(relay, { accountId });
    return { recovery_codes, ...checkProof(relay, visitor, { id }) };
  });
}
