// Proof of a passkey check or a recovery. The page holds it apart from the cookie, so a stolen cookie never carries it.
import { sameBytes, toBase64Url, toUtf8 } from "@agentmail/crypto";
import { type Account, type Database, type Passkey, spendChallenge } from "@agentmail/db";
import { forbidden, isUnexpired, LIMITS, MINUTE } from "@agentmail/protocol";
import type { Relay } from "../../platform/relay.ts";
import { sharedKey } from "../custody/relay-secret.ts";
import { hashSecret } from "../sign-in/secrets.ts";
import type { Visitor } from "../sign-in/sessions.ts";

const RECOVERY_MINUTES = 30;

type Holder = Pick<Visitor, "account" | "sessionHash">;

/** What a proof rests on. It ends as soon as that no longer holds. */
export const BASIS = {
  passkey: ({ id }: Pick<Passkey, "id">) => `passkey ${id}`,
  // Enrolling a passkey ends each of these two.
  code: (passkeys: readonly Passkey[]) => `code ${passkeys.map(({ id }) => id).sort()}`,
  operator: ({ recoveryAt }: Account) => `operator ${recoveryAt}`,
};

function proofOf(relay: Relay, { account, sessionHash }: Holder, basis: string, expiresAt: number): string {
  const statement = toUtf8(
    `${account.id} ${toBase64Url(sessionHash ?? new Uint8Array())} ${expiresAt} ${basis}`,
  );
  return `${expiresAt}.${toBase64Url(relay.primitives.hmacSha256(sharedKey(relay, "passkey-check"), statement))}`;
}

export const checkProof = (relay: Relay, holder: Holder, passkey: Pick<Passkey, "id">) => ({
  passkey_check: proofOf(
    relay,
    holder,
    BASIS.passkey(passkey),
    relay.clock() + LIMITS.passkeyCheckMinutes * MINUTE,
  ),
});

/** Dated from the sign-in, so that asking for that again gives the same proof and no more time. */
export const recoveryProof = (relay: Relay, holder: Holder & { startedAt: number }, basis: string) => ({
  recovery: proofOf(relay, holder, basis, holder.startedAt + RECOVERY_MINUTES * MINUTE),
});

export function proves(relay: Relay, holder: Holder, proof: string, bases: readonly string[]): boolean {
  const expiresAt = Number.parseInt(proof, 10);
  const matches = (basis: string) =>
    sameBytes(toUtf8(proofOf(relay, holder, basis, expiresAt)), toUtf8(proof));
  return isUnexpired(expiresAt, relay.clock(), RECOVERY_MINUTES * MINUTE) && bases.some(matches);
}

/** Call it in an enrolment. Removing the new passkey restores the list, and would make a code's proof good again. */
export async function spendCodeProof(
  relay: Relay,
  tx: Database,
  holder: Holder,
  proof: string,
  passkeys: readonly Passkey[],
): Promise<void> {
  if (!proves(relay, holder, proof, [BASIS.code(passkeys)])) return;
  const spent = { nonce: hashSecret(relay, proof), expiresAt: Number.parseInt(proof, 10) };
  if (await spendChallenge(tx, spent)) return;
  throw forbidden("That recovery code has added its passkey. Sign in with another.");
}
