import type { Keyring } from "@agentmail/crypto";
import type { LocalKeys } from "@agentmail/keystore";
import type { Keychain } from "@agentmail/mailbox";
import { type Clock, isUnexpired, LIMITS, MailError, MINUTE, secondsUntil } from "@agentmail/protocol";

const IDLE_MS = 15 * MINUTE;
const LOCKOUT_MS = LIMITS.lockoutMinutes * MINUTE;

/** For keys that open with no word from the model. */
function unattended(keys: LocalKeys, open: () => Promise<Keyring>): Keychain {
  let held: { revision: string; keyring: Keyring } | undefined;
  const use = async () => {
    const revision = keys.revision();
    if (held?.revision !== revision) held = { revision, keyring: await open() };
    return held.keyring;
  };
  const status = async () => ({ locked: !(await use()), autoLockAt: null });
  return { custody: "local", use, peek: use, status, unlock: status };
}

/** For keys that wait for `unlock_keychain`, with the relay's own limits. */
function lockable(keys: LocalKeys, clock: Clock): Keychain {
  let open: { revision: string; keyring: Keyring; until: number } | undefined;
  let attempts = { count: 0, until: 0 };
  const current = () => {
    if (open && (!isUnexpired(open.until, clock(), IDLE_MS) || open.revision !== keys.revision()))
      open = undefined;
    return open;
  };
  const status = async () => ({ locked: !current(), autoLockAt: current()?.until ?? null });
  return {
    custody: "local",
    status,
    peek: async () => current()?.keyring ?? null,
    async use() {
      const held = current();
      if (held) held.until = clock() + IDLE_MS;
      return held?.keyring ?? null;
    },
    async unlock(passphrase) {
      const count = isUnexpired(attempts.until, clock(), LOCKOUT_MS) ? attempts.count : 0;
      if (count >= LIMITS.wrongPassphrases) {
        const message = `Unlocking is blocked after ${count} wrong passphrases. Wait, and ask your user for the right one.`;
        throw new MailError("RATE_LIMITED", message, secondsUntil(attempts.until, clock()));
      }
      attempts = { count: count + 1, until: clock() + LOCKOUT_MS };
      open = { revision: keys.revision(), keyring: await keys.open(passphrase), until: clock() + IDLE_MS };
      attempts = { count: 0, until: 0 };
      return status();
    },
  };
}

/** `passphrase` is the way to get one from the user, where there is a way. */
export function localKeychain(keys: LocalKeys, clock: Clock, passphrase?: () => Promise<string>): Keychain {
  if (keys.protectedBy !== "passphrase") return unattended(keys, () => keys.open());
  return passphrase ? unattended(keys, async () => keys.open(await passphrase())) : lockable(keys, clock);
}
