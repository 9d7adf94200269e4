import { type BridgeProfile, fingerprintOfBridge, pairingOf } from "@agentmail/bridge/admin";
import { hasSystemKeyring, type Protection } from "@agentmail/keystore";
import { refuse } from "@agentmail/keystore/refuse";
import { chooseProtection } from "../../../local/secrets.ts";
import { askText, askWhether, chooseOne, tell } from "../../../terminal/prompts.ts";
import {
  defaultKeyFile,
  defaultUrl,
  describeOffer,
  findPaired,
  type Offer,
  type PairingFlags,
  pairStep,
  parseBridgeUrl,
} from "../pairing.ts";
import { askPath, requireAnswer } from "./answers.ts";

async function review(offer: Offer): Promise<void> {
  tell("Passkeys", describeOffer(offer));
  if (await askWhether("Are these your passkeys, and no others?", true)) return;
  throw refuse(
    "Nothing was paired. Remove any passkey that is not yours in the dashboard, and make a new code.",
  );
}

async function askProtection(flags: PairingFlags): Promise<Protection> {
  if (flags.keyFile || flags.passphrase || process.env.AGENTMAIL_KEY_FILE?.trim())
    return chooseProtection(flags);
  const keyring = { value: "system", label: "The system keyring", hint: "a service starts once you log in" };
  const kind = await chooseOne("What should guard the bridge's keys and passwords?", [
    ...((await hasSystemKeyring()) ? [keyring] : []),
    {
      value: "key_file",
      label: "A key file",
      hint: "a service starts at boot; back it up apart from the bridge",
    },
    { value: "passphrase", label: "A passphrase", hint: "asked at each start, so no service" },
  ]);
  if (kind === "system") return { kind };
  if (kind === "passphrase") return chooseProtection({ passphrase: true });
  return {
    kind: "key_file",
    path: await askPath("The key file, made if missing", defaultKeyFile()),
  };
}

export async function pairingStep(flags: PairingFlags): Promise<BridgeProfile> {
  const paired = await findPaired(flags);
  if (paired && flags.code === undefined && flags.url === undefined) {
    const { handle, url } = pairingOf(paired);
    tell("Paired", [`This is ${handle}, on ${url}.`, `Its fingerprint: ${fingerprintOfBridge(paired)}`]);
    return paired;
  }
  const url = parseBridgeUrl(
    flags.url ?? (await askText("The relay's address", await defaultUrl(paired), parseBridgeUrl)),
  );
  const code = flags.code ?? (await askText("The code from Bridges in the dashboard", "", requireAnswer));
  const { bridge, lines } = await pairStep(flags, paired, {
    url,
    code,
    review,
    protection: () => askProtection(flags),
  });
  tell("Paired", lines);
  return bridge;
}
