import { CryptoError, type Keyring, sameBytes, unwrapWithPassphrase } from "@agentmail/crypto";
import { countUnlockAttempt, fetchWrappedKeyring, recordUnlock } from "@agentmail/db";
import type { Keychain } from "@agentmail/mailbox";
import { isUnexpired, LIMITS, MailError, MINUTE, secondsUntil, UNLOCK_BUTTON } from "@agentmail/protocol";
import { author, type Relay } from "../../platform/relay.ts";
import type { Caller } from "../authenticate.ts";

const LOCKOUT = { attempts: LIMITS.wrongPassphrases, lockoutMs: LIMITS.lockoutMinutes * MINUTE };

function wrongPassphrase(attemptsLeft: number): MailError {
  const outlook =
    attemptsLeft > 0
      ? `${attemptsLeft} more wrong will block unlocking for ${LIMITS.lockoutMinutes} minutes`
      : `unlocking is now blocked for ${LIMITS.lockoutMinutes} minutes`;
  return new MailError(
    "BAD_PASSPHRASE",
    `The passphrase is wrong, and ${outlook}. Do not guess: ask your user, who can also press ${UNLOCK_BUTTON}.`,
    attemptsLeft > 0 ? null : LOCKOUT.lockoutMs / 1000,
  );
}

async function unwrap(relay: Relay, { handle, actor }: Caller, passphrase: string): Promise<Keyring> {
  const { db, primitives, argon2id } = relay;
  const isInForce = (until: number) => isUnexpired(until, relay.clock(), LOCKOUT.lockoutMs);
  const attempt = await countUnlockAttempt(db, {
    author: author(relay, actor),
    handle,
    rule: LOCKOUT,
    isInForce,
  });
  if (!attempt.allowed) {
    throw new MailError(
      "RATE_LIMITED",
      `Unlocking is blocked after ${LOCKOUT.attempts} wrong passphrases. Wait, and ask your user for the right one, or to press ${UNLOCK_BUTTON}.`,
      secondsUntil(attempt.blockedUntil, relay.clock()),
    );
  }
  try {
    return await unwrapWithPassphrase(
      primitives,
      argon2id,
      passphrase,
      handle,
      await fetchWrappedKeyring(db, handle),
    );
  } catch (error) {
    const wrong = error instanceof CryptoError && error.code === "WRONG_PASSPHRASE";
    throw wrong ? wrongPassphrase(attempt.attemptsLeft) : error;
  }
}

export function passphraseKeychain(relay: Relay, caller: Caller): Keychain {
  const { vault } = relay;
  // A keyring from before a rotation could not open new mail.
  const isCurrent = (keyring: Keyring) => sameBytes(keyring.current.keyId, caller.keyId);
  return {
    custody: "passphrase",
    async use() {
      const keyring = await vault.use(caller);
      return keyring && isCurrent(keyring) ? keyring : null;
    },
    async peek() {
      const keyring = (await vault.peek(caller))?.keyring;
      return keyring && isCurrent(keyring) ? keyring : null;
    },
    async status() {
      const entry = await vault.peek(caller);
      const autoLockAt = entry && isCurrent(entry.keyring) ? entry.locksAt : null;
      return { locked: autoLockAt === null, autoLockAt };
    },
    async unlock(passphrase) {
      const keyring = await unwrap(relay, caller, passphrase);
      await recordUnlock(relay.db, author(relay, caller.actor), caller.handle);
      return { locked: false, autoLockAt: (await vault.keep(caller, keyring)).locksAt };
    },
  };
}
