// Set-up from flags. All that can be checked without a server is checked before the code is spent.

import {
  type AccountChanges,
  type BridgeProfile,
  bridgeFolder,
  chooseAccount,
  describeAccount,
  findAccount,
  fingerprintOfBridge,
  listAccounts,
  pairingOf,
  planMailSignIn,
  requireConnected,
} from "@agentmail/bridge/admin";
import { refuse } from "@agentmail/keystore/refuse";
import { chooseProtection } from "../../local/secrets.ts";
import { canAsk, printAside, printLines, printResult } from "../../terminal/print.ts";
import { bridgeCommandOf, type Command, withProtectionOptions } from "../kinds.ts";
import { type AccountFlags, readAccountFlags, withAccountOptions } from "./account-flags.ts";
import { printAdvice, saveAccount, savedLine } from "./accounts.ts";
import { type GrantFlags, grantFromFlags, parseAgent, readGrantFlags, withGrantOptions } from "./grant.ts";
import { nextSteps } from "./next-steps.ts";
import {
  defaultUrl,
  describeOffer,
  findPaired,
  type PairingFlags,
  pairStep,
  parseBridgeUrl,
} from "./pairing.ts";
import { hasAny } from "./sign-in-flags.ts";

interface SetupFlags extends PairingFlags, AccountFlags, GrantFlags {
  address?: string;
  agent?: string;
}

const missing = (flag: string, purpose: string) =>
  refuse(`${flag} is missing, and there is no terminal to ask in. ${purpose}`);
const missingCode = () => missing("--code", "Make a code under Bridges in the dashboard.");

function requireWhole(flags: SetupFlags, changes: AccountChanges, paired: BridgeProfile | undefined): void {
  const { code, url, keyFile, passphrase, address, agent, toolsets, fingerprint } = flags;
  if (code === undefined && (!paired || url || keyFile || passphrase)) throw missingCode();
  if (address !== undefined) {
    const stored = paired && findAccount(paired.db, address);
    printAdvice(address, changes, stored);
    planMailSignIn(paired, address, changes);
    requireConnected(bridgeFolder(flags.profile), stored ?? { address }, readGrantFlags(flags).toolsets);
  } else if (hasAny(changes)) {
    throw missing("--address", "It names the mail account that the other flags are for.");
  } else if (agent !== undefined && (!paired || listAccounts(paired.db).length !== 1)) {
    throw missing("--address", "It names the mail account to grant.");
  }
  if (agent === undefined && (toolsets ?? fingerprint) !== undefined)
    throw missing("--agent", "It names the agent that is granted the mail account.");
}

async function setup(given: SetupFlags): Promise<void> {
  const flags = {
    ...given,
    address: given.address?.trim(),
    agent: given.agent === undefined ? undefined : parseAgent(given.agent),
  };
  const { code, address, agent } = flags;
  const named = flags.url === undefined ? undefined : parseBridgeUrl(flags.url);
  const [changes, order] = [await readAccountFlags(flags), readGrantFlags(flags)];
  if (canAsk() && !flags.json) return (await import("./wizard/wizard.ts")).wizard(flags, changes, order);

  let bridge = await findPaired(flags);
  requireWhole(flags, changes, bridge);
  // Each step is reported as it ends, because a later one may fail.
  const say = (lines: string[]) => (flags.json ? lines.forEach(printAside) : printLines(...lines));
  if (code !== undefined) {
    const step = await pairStep(flags, bridge, {
      code,
      url: named ?? parseBridgeUrl(await defaultUrl(bridge)),
      review: async (offer) => say(describeOffer(offer)),
      protection: () => chooseProtection(flags),
    });
    bridge = step.bridge;
    say(step.lines);
  }
  if (!bridge) throw missingCode();
  const account = address === undefined ? undefined : await saveAccount(bridge, address, changes);
  if (account) say([savedLine(account)]);
  const granted =
    agent === undefined
      ? undefined
      : await grantFromFlags(bridge, agent, account ?? chooseAccount(bridge), order);
  printResult(
    flags,
    {
      handle: pairingOf(bridge).handle,
      fingerprint: fingerprintOfBridge(bridge),
      folder: bridge.folder,
      account: account ? describeAccount(account) : null,
      grant: granted?.result ?? null,
    },
    ...(granted?.lines ?? []),
    ...(await nextSteps(bridge, flags)),
  );
}

const SETUP_HELP = `
In a terminal it asks for what is not given, and can be run again to go on. With no terminal, or with --json,
it takes each step whose flags are there: --code pairs, --address adds a mail account, --agent grants.`;

export default function declare(parent: Command): void {
  const command = bridgeCommandOf(
    parent,
    "setup",
    "pair, add a mail account, and grant it to an agent",
    SETUP_HELP,
  )
    .option("--code <code>", "from Bridges in the dashboard; a new one pairs again")
    .option("--url <address>", "the relay (default: the paired one, AGENTMAIL_URL, or the one running here)");
  withAccountOptions(withProtectionOptions(command).option("--address <address>", "the mail account"));
  withGrantOptions(command.option("--agent <handle>", "the agent to grant it to")).action(setup);
}
