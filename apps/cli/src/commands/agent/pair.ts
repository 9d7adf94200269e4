import { pair as pairMachine } from "@agentmail/keystore";
import { profileName } from "@agentmail/keystore/profile";
import { chooseProtection, PROTECTION_NAMES, type ProtectionOptions } from "../../local/secrets.ts";
import { locateRelay, parseRelayUrl } from "../../relay/access.ts";
import { request } from "../../relay/request.ts";
import { awaitRelay } from "../../relay/wake.ts";
import { printJson, printLines } from "../../terminal/print.ts";
import type { Command, CommonOptions } from "../kinds.ts";
import { allowReview, storingKeys } from "./keys.ts";

interface PairOptions extends CommonOptions, ProtectionOptions {
  url?: string;
  replaces?: string;
  review?: boolean;
}

async function pair(code: string, options: PairOptions): Promise<void> {
  const named = options.url && parseRelayUrl(options.url, "--url");
  const { publicUrl: url } = named ? { publicUrl: named } : await locateRelay();
  await awaitRelay(url);
  const { profile, fingerprint, sendPolicy, protectedBy } = await pairMachine({
    code,
    url,
    profile: options.profile,
    replaces: options.replaces,
    protection: () => chooseProtection(options),
    post: (path, body) => request({ url, publicUrl: url, credential: "" }, path, body),
  });
  if (options.review) await allowReview(profile);
  const { address, folder } = profile;
  const name = profileName(folder);
  if (options.json)
    return printJson({
      address,
      fingerprint,
      profile: name,
      guarded_by: protectedBy,
      send_policy: sendPolicy,
    });
  printLines(
    `Paired ${address}. Its keys are in ${folder}, protected by ${PROTECTION_NAMES[protectedBy]}.`,
    "Check that the dashboard shows the same fingerprint:",
    "",
    `  ${fingerprint}`,
    "",
    sendPolicy !== "free" &&
      !options.review &&
      `Its mail needs approval, for which the relay has to read it. To agree: agentmail keys review on --profile ${name}`,
    `Add it to a client:  agentmail connect CLIENT --profile ${name}`,
    `Lost keys are lost mail, so back them up:  agentmail keys export FILE --profile ${name}`,
  );
}

export default function declare(parent: Command): void {
  storingKeys(parent, "pair <code>", "make an agent's keys on this machine, with a code from the dashboard")
    .option("--url <address>", "the relay (default: AGENTMAIL_URL, or the one running on this machine)")
    .option("--replaces <fingerprint>", "the lost keys of an agent that starts over")
    .option("--review", "let the relay read messages that wait for approval")
    .action(pair);
}
