import type { Keychain } from "@agentmail/mailbox";
import type { Custody } from "@agentmail/protocol";

const locked = async () => ({ locked: true, autoLockAt: null });

/** For keys that are somewhere else. */
export const absentKeychain = (custody: Custody): Keychain => ({
  custody,
  isAbsent: true,
  use: async () => null,
  peek: async () => null,
  status: locked,
  unlock: locked,
});
