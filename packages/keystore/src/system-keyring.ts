// macOS's Keychain, Windows's Credential Manager, or the Secret Service on Linux.
import { randomUUID } from "node:crypto";
import { MailError } from "@agentmail/protocol";

const SERVICE = "agentmail";

async function entryOf(id: string) {
  const { AsyncEntry } = await import("@napi-rs/keyring");
  // The library would otherwise fall back on the kernel's keyring, which a reboot empties.
  return new AsyncEntry(SERVICE, id, { linux: { store: "secret-service" } });
}

export const storeSecret = async (id: string, secret: string) => (await entryOf(id)).setPassword(secret);

export const forgetSecret = async (id: string) => (await entryOf(id)).deleteCredential();

export async function fetchSecret(id: string): Promise<string> {
  const refuse = (why: string) =>
    new MailError("KEYCHAIN_LOCKED", `The system keyring, which protects the keys, ${why}`);
  const secret = await entryOf(id)
    .then((entry) => entry.getPassword())
    .catch(() => {
      throw refuse("is locked or out of reach. Unlock it, and run this in the desktop's own session.");
    });
  if (secret) return secret;
  throw refuse("no longer has their entry. Restore them with agentmail keys import.");
}

/** Found out by using it, because a keyring may be there and still store nothing. */
export async function hasSystemKeyring(): Promise<boolean> {
  const id = `probe-${randomUUID()}`;
  try {
    await storeSecret(id, id);
    return (await fetchSecret(id)) === id && (await forgetSecret(id));
  } catch {
    return false;
  }
}
