// `accounts connect` and `accounts sign-in`.
import { type BridgeProfile, bridgeCommand } from "@agentmail/bridge/profile";
import { chooseAccount, describeAccount } from "@agentmail/bridge/setup/accounts";
import { type CaldavChanges, caldavLogin } from "@agentmail/bridge/setup/caldav";
import { connectServices, signInAgain } from "@agentmail/bridge/setup/services";
import { lacks, type StoredAccount } from "@agentmail/bridge/store/accounts";
import { listGrants } from "@agentmail/bridge/store/grants";
import type { CalendarSettings } from "@agentmail/bridge/store/services";
import type { SignInKind } from "@agentmail/bridge/store/sign-ins";
import { refuse } from "@agentmail/keystore/refuse";
import { TOOLSETS } from "@agentmail/protocol";
import { canAsk, printResult } from "../terminal.ts";
import { readPasswords } from "./account-flags.ts";
import { announce } from "./grant.ts";
import { type BridgeOptions, openBridge } from "./open.ts";
import { hasAny, ifAny, readSignInFlags, type SignInFlags } from "./sign-in-flags.ts";
import { guideFor } from "./sign-in-guide.ts";

interface ConnectFlags extends BridgeOptions, SignInFlags {
  calendar?: CalendarSettings["kind"] | false;
  zone?: string;
  caldavUrl?: string;
  caldavUser?: string;
  caldavName?: string;
  passwordStdin?: boolean;
  drive?: boolean;
}

async function readCaldavFlags(flags: ConnectFlags, { address, calendar }: StoredAccount) {
  const changes: CaldavChanges = {
    url: flags.caldavUrl?.trim(),
    user: flags.caldavUser,
    name: flags.caldavName,
  };
  if (flags.passwordStdin) {
    const { password, smtpPassword: second } = await readPasswords();
    if (second) throw refuse("--password-stdin takes CalDAV's password alone, but there is a second line.");
    changes.password = password;
  } else if (flags.calendar === "caldav" && canAsk()) {
    const { askSecret } = await import("../prompts.ts");
    const { url, user, password } = caldavLogin(
      address,
      changes,
      calendar?.kind === "caldav" ? calendar : undefined,
    );
    const question = `The password of ${user} at ${new URL(url).host}`;
    changes.password =
      (await askSecret(password ? `${question} (empty keeps the stored one)` : question)) || undefined;
  }
  return ifAny(changes);
}

/** `--toolsets` replaces an agent's toolsets, so its line names those that it has too. */
function grantHints({ db, folder }: BridgeProfile, before: StoredAccount, after: StoredAccount): string[] {
  const added = TOOLSETS.filter((toolset) => lacks(before, toolset) && !lacks(after, toolset));
  if (added.length === 0) return [];
  const held = listGrants(db).filter(({ account }) => account === after.id);
  return (held.length > 0 ? held : [{ agent: "AGENT", toolsets: [] }]).map(({ agent, toolsets }) => {
    const flags = ["--account", after.address, "--toolsets", [...toolsets, ...added].join()];
    return `Grant it with: ${bridgeCommand(folder, "grant", agent, ...flags)}`;
  });
}

export async function connect(given: string, flags: ConnectFlags): Promise<void> {
  const clients = await readSignInFlags(flags);
  const bridge = await openBridge(flags);
  const stored = chooseAccount(bridge, given);
  const changes = {
    ...{ ...clients, zone: flags.zone, drive: flags.drive },
    calendar: flags.calendar === false ? null : flags.calendar,
    caldav: await readCaldavFlags(flags, stored),
  };
  if (!hasAny(changes))
    throw refuse("Say what to connect: --calendar microsoft, google or caldav, or --drive.");
  const account = await connectServices(bridge, stored, changes, guideFor);
  const { address, calendar, drive } = account;
  const warnings = await announce(bridge);
  printResult(
    flags,
    { ...describeAccount(account), warnings },
    `${address} has ${calendar ? `a calendar (${calendar.kind}) in the zone ${calendar.zone}` : "no calendar"}, and ${drive ? "" : "no "}Drive.`,
    ...grantHints(bridge, stored, account),
    ...warnings,
  );
}

export async function signIn(
  given: string,
  kind: SignInKind | undefined,
  flags: BridgeOptions & SignInFlags,
): Promise<void> {
  const clients = await readSignInFlags(flags);
  const bridge = await openBridge(flags);
  const account = chooseAccount(bridge, given);
  const kinds = await signInAgain(bridge, account, kind, clients, guideFor);
  printResult(
    flags,
    { address: account.address, signed_in: kinds },
    `${account.address} is signed in again. A running bridge takes that up by itself.`,
  );
}
