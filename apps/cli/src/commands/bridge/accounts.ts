import {
  type AccountChanges,
  announce,
  type BridgeProfile,
  canSend,
  carryOutSignIns,
  chooseAccount,
  describeAccount,
  findAccount,
  isThroughGraph,
  listAccounts,
  needsPassword,
  ownSmtpPassword,
  type Preset,
  placeOf,
  planMailSignIn,
  presetOf,
  putAccount,
  removeAccount,
  type SignIn,
  type StoredAccount,
  serversOf,
  settingsOf,
  usesPassword,
} from "@agentmail/bridge/admin";
import { canAsk, printAside, printJson, printLines, printResult, printTable } from "../../terminal/print.ts";
import { bridgeCommandOf, type Command, type CommonOptions } from "../kinds.ts";
import { type AccountFlags, readAccountFlags, withAccountOptions } from "./account-flags.ts";
import { commandFor, openBridge } from "./open.ts";
import { declareServices } from "./services.ts";
import { guideFor } from "./sign-in-flags.ts";

/** Undefined keeps the stored one. */
export async function askPassword(address: string, changes: AccountChanges, stored?: StoredAccount) {
  const { askSecret } = await import("../../terminal/prompts.ts");
  const servers = serversOf(address, changes, stored);
  const isNeeded = needsPassword(servers, stored);
  const { imap, smtp } = servers;
  const isShared = smtp && smtp.host !== imap.host && ownSmtpPassword(servers, changes, stored) === undefined;
  const question = `The password of ${imap.user} at ${imap.host}${isShared ? ` and at ${smtp.host}` : ""}`;
  let password = "";
  do password = await askSecret(isNeeded ? question : `${question} (empty keeps the stored one)`);
  while (isNeeded && password === "");
  return password || undefined;
}

/** Gmail's advice is about its app password. */
export const isAdvised = ({ signIn }: Preset, changes: AccountChanges, stored?: StoredAccount) =>
  !isThroughGraph(changes, stored) && (signIn !== "google" || usesPassword(changes, stored));

export function printAdvice(address: string, changes: AccountChanges, stored?: StoredAccount): void {
  const preset = presetOf(address, changes, stored);
  if (preset && isAdvised(preset, changes, stored)) printAside(`${preset.label}: ${preset.advice}`);
}

export function savedLine(account: StoredAccount): string {
  const { address, provider, watched } = account;
  const servers = provider.kind === "graph" ? "Microsoft Graph" : canSend(account) ? "IMAP and SMTP" : "IMAP";
  const delivery =
    watched.length > 0 ? `New mail in ${watched.join(", ")} is delivered` : "No new mail is delivered";
  return `Signed in to ${servers}, and saved ${address}. ${delivery} to the agents that are granted it.`;
}

export const signInForMail = (bridge: BridgeProfile, address: string, changes: AccountChanges) =>
  carryOutSignIns(planMailSignIn(bridge, address, changes), guideFor);

/** Without `signedIn`, it first has the owner sign in where that is needed. */
export async function saveAccount(
  bridge: BridgeProfile,
  address: string,
  changes: AccountChanges,
  signedIn?: SignIn[],
) {
  const signIns = signedIn ?? (await signInForMail(bridge, address, changes));
  const stored = findAccount(bridge.db, address);
  const spelling = stored?.address ?? address;
  return putAccount(bridge, spelling, { ...settingsOf(spelling, changes, stored), signIns });
}

async function add(given: string, options: CommonOptions & AccountFlags): Promise<void> {
  const address = given.trim();
  const changes = await readAccountFlags(options);
  const bridge = await openBridge(options);
  const stored = findAccount(bridge.db, address);
  printAdvice(address, changes, stored);
  if (!options.passwordStdin && canAsk() && usesPassword(changes, stored))
    changes.password = await askPassword(address, changes, stored);
  const account = await saveAccount(bridge, address, changes);
  const next = `Grant it with: ${commandFor(options, "grant AGENT --account", account.address)}`;
  printResult(options, describeAccount(account), savedLine(account), ...(stored ? [] : [next]));
}

async function list(options: CommonOptions): Promise<void> {
  const accounts = listAccounts((await openBridge(options)).db).map(describeAccount);
  if (options.json) return printJson({ accounts });
  if (accounts.length === 0)
    return printLines(`No mail accounts. Add one with: ${commandFor(options, "accounts add ADDRESS")}`);
  printTable([
    ["ID", "ADDRESS", "IMAP", "SMTP", "WATCHED", "INDEXED", "MASKED", "SIGN-IN", "CALENDAR", "DRIVE"],
    ...accounts.map(({ account_id, address, imap, smtp, watched, indexed, masked, ...more }) => [
      String(account_id),
      address,
      ...[imap, smtp].map((server) =>
        server ? `${placeOf(server)} (${server.security})` : imap ? "-" : "(Graph)",
      ),
      ...[watched, indexed].map((folders) => folders.join(", ") || "-"),
      masked ? "yes" : "no",
      more.sign_in,
      more.calendar ? `${more.calendar.kind} (${more.calendar.zone})` : "-",
      more.drive ? "yes" : "no",
    ]),
  ]);
}

async function remove(given: string, options: CommonOptions): Promise<void> {
  const bridge = await openBridge(options);
  const account = chooseAccount(bridge, given);
  await removeAccount(bridge, account);
  const warnings = await announce(bridge);
  printResult(
    options,
    { address: account.address, removed: true, warnings },
    `Removed ${account.address}, with its passwords, sign-ins, grants and index. Nothing changed at the provider.`,
    ...warnings,
  );
}

const ADD_HELP = `
Nothing is saved unless every server and folder answers. For an address that is there already, only what is
given changes. A changed server needs the password again.

With --microsoft-client it goes through Microsoft Graph, unless --preset or --imap is given.`;

export default function declare(parent: Command): void {
  const accounts = parent
    .command("accounts")
    .description("add, change, list and remove mail accounts, with their calendars and Drive");
  withAccountOptions(
    bridgeCommandOf(accounts, "add <address>", "add a mail account, or change it", ADD_HELP),
  ).action(add);
  declareServices(accounts);
  bridgeCommandOf(accounts, "list", "list the mail accounts, without passwords").action(list);
  bridgeCommandOf(
    accounts,
    "remove <address>",
    "forget a mail account, with its passwords, sign-ins, grants and index",
  ).action(remove);
}
