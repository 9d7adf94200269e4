// `accounts connect` and `accounts sign-in`.

import {
  announce,
  type BridgeProfile,
  bridgeCommand,
  type CaldavChanges,
  type CalendarSettings,
  caldavLogin,
  chooseAccount,
  connectServices,
  describeAccount,
  lacks,
  listGrants,
  type SignInKind,
  type StoredAccount,
  signInAgain,
} from "@agentmail/bridge/admin";
import { refuse } from "@agentmail/keystore/refuse";
import { TOOLSETS } from "@agentmail/protocol";
import { Argument, type Command, Option } from "commander";
import { canAsk, printResult } from "../../terminal/print.ts";
import { bridgeCommandOf, type CommonOptions } from "../kinds.ts";
import { readPasswords } from "./account-flags.ts";
import { openBridge } from "./open.ts";
import {
  guideFor,
  hasAny,
  ifAny,
  readSignInFlags,
  type SignInFlags,
  withSignInOptions,
} from "./sign-in-flags.ts";

interface ConnectFlags extends CommonOptions, SignInFlags {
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
    const { askSecret } = await import("../../terminal/prompts.ts");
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

async function connect(given: string, flags: ConnectFlags): Promise<void> {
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

async function signIn(
  given: string,
  kind: SignInKind | undefined,
  flags: CommonOptions & SignInFlags,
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

const CONNECT_HELP = `
Nothing is saved unless what is connected answers. What is not named stays as it is.`;

export function declareServices(accounts: Command): void {
  const about = "give a mail account a calendar or Drive, or take it away";
  const command = bridgeCommandOf(accounts, "connect <address>", about, CONNECT_HELP)
    .addOption(
      new Option("--calendar <kind>", "connect a calendar").choices(["microsoft", "google", "caldav"]),
    )
    .option("--no-calendar", "disconnect it")
    .option("--zone <name>", "its IANA zone (default: the calendar's own, or this machine's)")
    .option("--caldav-url <url>", "the CalDAV server, or one calendar on it")
    .option("--caldav-user <name>", "the name to sign in with there (default: the address)")
    .option("--caldav-name <name>", "which calendar, if there are several")
    .option("--password-stdin", "read CalDAV's password from standard input")
    .option("--drive", "connect Google Drive, where the bridge sees only its own files")
    .option("--no-drive", "disconnect it");
  withSignInOptions(command).action(connect);
  withSignInOptions(bridgeCommandOf(accounts, "sign-in <address>", "sign in at Microsoft or Google again"))
    .addArgument(
      new Argument("[which]", "default: each that it has").choices(["microsoft", "microsoft-imap", "google"]),
    )
    .action(signIn);
}
