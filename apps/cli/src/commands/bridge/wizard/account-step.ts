import {
  type AccountChanges,
  type BridgeProfile,
  findAccount,
  imapSignInOf,
  isThroughGraph,
  type MailFolder,
  PRESETS,
  parseRegion,
  presetOf,
  requireAddress,
  type SignIn,
  type StoredAccount,
  serversOf,
  settingsOf,
  tryAccount,
  usesPassword,
} from "@agentmail/bridge/admin";
import { askSecret, askText, askWhether, chooseOne, chooseSome, tell } from "../../../terminal/prompts.ts";
import { readAccountFlags } from "../account-flags.ts";
import { askPassword, isAdvised, saveAccount, savedLine, signInForMail } from "../accounts.ts";
import { askPath, attempt, requireAnswer } from "./answers.ts";
import { askHost, askServers } from "./server-questions.ts";
import { askGoogle, askMicrosoft, askWay } from "./sign-in-questions.ts";

interface Draft {
  address: string;
  changes: AccountChanges;
  stored?: StoredAccount;
  signIns?: SignIn[];
  /** Assumes what is usual, and asks for the rest only if that fails. */
  isBrief: boolean;
}

const CORRECTIONS = [
  { value: "password", label: "The password" },
  { value: "servers", label: "The servers, or the name to sign in with" },
  { value: "smtp", label: "SMTP has a name and password of its own" },
  { value: "ca", label: "The server has a certificate of its own" },
  { value: "address", label: "The address" },
  { value: "nothing", label: "Nothing: try again" },
];

const SIGN_IN_CORRECTIONS = [
  { value: "nothing", label: "Nothing: sign in again" },
  { value: "client", label: "The app that I registered" },
  { value: "address", label: "The address" },
];

const checkServers = ({ address, changes, stored }: Draft) =>
  attempt(async () => serversOf(address, changes, stored));

async function askProvider(draft: Draft): Promise<void> {
  const { address, changes, stored, isBrief } = draft;
  const isOpen = !stored && (changes.microsoft?.id ?? changes.google?.id) === undefined;
  const isUnknown = isOpen && changes.imap === undefined && !presetOf(address, changes);
  if (isUnknown && isBrief) Object.assign(changes, await askHost());
  else if (isUnknown) {
    const presets = PRESETS.map(({ name, label }) => ({ value: name, label }));
    const preset = await chooseOne("Who hosts it?", [
      { value: "other", label: "Another provider, or my own server" },
      ...presets,
    ]);
    Object.assign(changes, preset === "other" ? await askServers(address) : { preset });
  }
  const preset = presetOf(address, changes, stored);
  if (isOpen && preset?.signIn)
    Object.assign(changes, await askWay({ ...preset, signIn: preset.signIn }, changes, isBrief));
  if (preset && isAdvised(preset, changes, stored)) tell(preset.label, [preset.advice]);
}

/** The password is asked after the servers, and again when they change, so that it goes only where the user saw. */
async function askSignIn(draft: Draft): Promise<void> {
  const { address, changes, stored } = draft;
  while (!(await checkServers(draft))) Object.assign(changes, await askServers(address));
  changes.password = await askPassword(address, changes, stored);
}

async function correct(draft: Draft, what: string): Promise<void> {
  const { address, changes, stored } = draft;
  const servers = serversOf(address, changes, stored);
  if (what === "servers")
    Object.assign(changes, await askServers(address, servers), { smtpPassword: undefined });
  if (what === "ca") {
    const path = await askPath("The file with its certificate, or its authority's (empty for none)");
    const read = await attempt(() => readAccountFlags({ ca: path || false }));
    if (read) changes.ca = read.ca;
  }
  if (what === "smtp" && servers.smtp) {
    changes.smtpUser = await askText("The name for SMTP", servers.smtp.user, requireAnswer);
    changes.smtpPassword = (await askSecret(`Its password at ${servers.smtp.host}`)) || undefined;
  }
  if (what === "password" || what === "servers" || (what === "ca" && changes.password === undefined))
    await askSignIn(draft);
}

function tryDraft(bridge: BridgeProfile, draft: Draft): Promise<MailFolder[] | undefined> {
  const { address, changes, stored } = draft;
  return attempt(async () => {
    draft.signIns = await signInForMail(bridge, address, changes);
    return tryAccount(bridge, address, { ...settingsOf(address, changes, stored), signIns: draft.signIns });
  });
}

async function connectBySignIn(bridge: BridgeProfile, draft: Draft): Promise<MailFolder[] | undefined> {
  const { changes, stored } = draft;
  const isGoogle = !isThroughGraph(changes, stored) && imapSignInOf(changes, stored) === "google";
  for (;;) {
    const folders = await tryDraft(bridge, draft);
    if (folders) return folders;
    const what = await chooseOne("What should be corrected?", SIGN_IN_CORRECTIONS);
    if (what === "address") return undefined;
    if (isGoogle)
      changes.google = what === "client" ? await askGoogle(changes.google) : { ...changes.google };
    else
      changes.microsoft =
        what === "client" ? await askMicrosoft(changes.microsoft) : { ...changes.microsoft };
  }
}

/** Gives the folders, or undefined to start over with another address. */
async function connect(bridge: BridgeProfile, draft: Draft): Promise<MailFolder[] | undefined> {
  await askProvider(draft);
  if (!usesPassword(draft.changes, draft.stored)) return connectBySignIn(bridge, draft);
  await askSignIn(draft);
  for (;;) {
    const folders = await tryDraft(bridge, draft);
    if (folders) return folders;
    const what = await chooseOne("What should be corrected?", CORRECTIONS);
    if (what === "address") return undefined;
    await correct(draft, what);
  }
}

async function askUse({ changes, stored, isBrief }: Draft, folders: MailFolder[]): Promise<AccountChanges> {
  const paths = folders.map(({ path }) => ({ value: path }));
  const existing = (wanted: string[]) => wanted.filter((path) => paths.some(({ value }) => value === path));
  const usual = folders.filter(({ role }) => role === "inbox" || role === "sent").map(({ path }) => path);
  async function askIndexed(): Promise<string[]> {
    const question = "Keep an encrypted index on this machine, for search that is fast and works offline?";
    if (!(await askWhether(question, stored ? stored.indexed.length > 0 : true))) return [];
    return chooseSome(
      "Which folders should be indexed?",
      paths,
      stored?.indexed.length ? existing(stored.indexed) : usual,
    );
  }
  const askRegion = () =>
    askText(
      "The country of numbers without a prefix, such as IT (empty for none)",
      stored?.region ?? "",
      (text) => text && parseRegion(text),
    );

  const use = { ...changes };
  if (isBrief) return stored ? use : { ...use, indexed: use.indexed ?? usual };
  if (use.name === undefined)
    use.name = await askText("Your name, for From (empty for none)", stored?.name ?? "");
  use.watched ??= await chooseSome(
    "Which folders' new mail should agents be given?",
    paths,
    existing(stored?.watched ?? ["INBOX"]),
  );
  use.indexed ??= await askIndexed();
  use.masked ??= await askWhether(
    "Mask it? Agents then see placeholders for email addresses, and for bank, card, tax and phone numbers.",
    stored?.masked ?? false,
  );
  if (use.masked && use.region === undefined) use.region = (await askRegion()) || null;
  return use;
}

export async function accountStep(
  bridge: BridgeProfile,
  given: string | undefined,
  flags: AccountChanges,
  isBrief = false,
) {
  const address = given ?? (await askText("The address of the mail account", "", requireAddress));
  requireAddress(address);
  const draft: Draft = { address, changes: { ...flags }, stored: findAccount(bridge.db, address), isBrief };
  const folders = await connect(bridge, draft);
  if (!folders) return accountStep(bridge, undefined, flags, isBrief);
  for (;;) {
    const use = await askUse(draft, folders);
    const account = await attempt(() => saveAccount(bridge, address, use, draft.signIns));
    if (account) {
      tell("Mail account", [savedLine(account)]);
      return account;
    }
    draft.isBrief = false;
    Object.assign(draft.changes, { name: undefined, watched: undefined, indexed: undefined });
  }
}
