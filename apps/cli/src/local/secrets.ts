// How the command is told passphrases, and what is to guard new keys. Never by an argument, which others can list.
import { hasSystemKeyring, type Protection } from "@agentmail/keystore";
import { refuse } from "@agentmail/keystore/refuse";
import { canAsk } from "../terminal/print.ts";

export interface ProtectionOptions {
  keyFile?: string;
  passphrase?: boolean;
}

export const PROTECTION_NAMES: Record<Protection["kind"], string> = {
  system: "the system keyring",
  passphrase: "a passphrase",
  key_file: "a key file",
};

const prompt = async (message: string) =>
  (await import("../terminal/prompts.ts")).askSecret(message, "No passphrase was given.");

export async function askPassphrase(variable: string, message: string, { isNew = false } = {}) {
  const given = process.env[variable];
  if (given) return given;
  if (!canAsk()) throw refuse(`There is no terminal to ask for a passphrase. Set ${variable}.`);
  const passphrase = await prompt(message);
  if (isNew && (await prompt("The same again")) !== passphrase) throw refuse("The two differ. Start again.");
  return passphrase;
}

export async function chooseProtection(options: ProtectionOptions): Promise<Protection> {
  const path = options.keyFile ?? (options.passphrase ? undefined : process.env.AGENTMAIL_KEY_FILE?.trim());
  if (path) return { kind: "key_file", path };
  if (!options.passphrase && (await hasSystemKeyring())) return { kind: "system" };
  if (!options.passphrase && !canAsk() && !process.env.AGENTMAIL_PASSPHRASE) {
    throw refuse(
      "This machine has no system keyring to guard the keys. Add --key-file PATH, or set AGENTMAIL_PASSPHRASE.",
    );
  }
  return {
    kind: "passphrase",
    passphrase: await askPassphrase("AGENTMAIL_PASSPHRASE", "A passphrase for the keys", { isNew: true }),
  };
}
