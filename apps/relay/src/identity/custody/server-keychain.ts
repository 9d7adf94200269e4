import { sameBytes } from "@agentmail/crypto";
import type { Keychain } from "@agentmail/mailbox";
import type { Relay } from "../../platform/relay.ts";
import type { Caller } from "../authenticate.ts";
import { loadServerKeyring } from "./stored-keys.ts";

const neverLocked = async () => ({ locked: false, autoLockAt: null });

export function serverKeychain(relay: Relay, caller: Caller): Keychain {
  async function use() {
    const { handle, keyId } = caller;
    const cached = relay.keyrings.get(handle);
    // The key id comes from the database with every request, so a rotation on any relay is seen at once.
    if (cached && sameBytes(cached.current.keyId, keyId)) return cached;
    const keyring = await loadServerKeyring(relay, handle);
    relay.keyrings.set(handle, keyring);
    return keyring;
  }
  return { custody: "server", status: neverLocked, unlock: neverLocked, use, peek: use };
}
