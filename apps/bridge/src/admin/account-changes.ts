// Makes a mail account's settings from what the owner gives. What is not given stays as it is.
import { refuse } from "@agentmail/keystore/refuse";
import { quote } from "@agentmail/protocol";
import { isSupportedCountry } from "libphonenumber-js/max";
import type { ZodSafeParseResult } from "zod";
import { mailSignInOf } from "../core/sign-in/scopes.ts";
import { type ImapAccount, imapAccount } from "../providers/imap/account.ts";
import { PRESETS, type Preset, presetFor } from "../providers/imap/presets.ts";
import { type AccountSettings, findAccount, imapOf } from "../store/accounts.ts";
import type { BridgeProfile } from "../store/profile.ts";
import { listSignIns } from "../store/sign-ins.ts";
import { checkLimits, checkSettings, requireAddress } from "./accounts.ts";
import { type AccountChanges, NEW_ACCOUNT } from "./given-settings.ts";
import { checkServersTake, imapSignInOf, isThroughGraph } from "./mail-sign-in.ts";
import { endpointOf, parsePlace, placeOf } from "./servers.ts";
import { CLIENT_FLAGS, planSignIns, vendorOf } from "./sign-ins.ts";

type Servers = Pick<ImapAccount, "imap" | "smtp" | "ca" | "filesOwnSent">;

const FIELD_NAMES: Record<string, string> = {
  "imap.host": "--imap",
  "imap.security": "--imap-security",
  "imap.user": "--user",
  "smtp.host": "--smtp",
  "smtp.security": "--smtp-security",
  "smtp.user": "--smtp-user",
  password: "The password",
  smtpPassword: "The SMTP password",
  ca: "--ca",
};

const or = <Value>(given: Value | undefined, kept: Value): Value => (given === undefined ? kept : given);

function checked<Value>(parsed: ZodSafeParseResult<Value>): Value {
  if (parsed.success) return parsed.data;
  const [issue] = parsed.error.issues;
  const path = issue?.path.join(".") ?? "";
  throw refuse(`${FIELD_NAMES[path] ?? path} ${issue?.message}.`);
}

/** The address chooses one only for a new account whose server is not named: its password goes nowhere unasked. */
export function presetOf(
  address: string,
  { preset, imap, google }: AccountChanges,
  stored?: AccountSettings,
): Preset | undefined {
  if (preset === undefined) {
    if (stored || imap !== undefined) return undefined;
    return google ? PRESETS.find(({ signIn }) => signIn === "google") : presetFor(address);
  }
  return presetNamed(preset);
}

function presetNamed(preset: string): Preset {
  const named = PRESETS.find(({ name }) => name === preset.trim().toLowerCase());
  if (named) return named;
  throw refuse(
    `There is no preset ${quote(preset)}. Name one of: ${PRESETS.map(({ name }) => name).join(", ")}.`,
  );
}

export function serversOf(address: string, changes: AccountChanges, stored?: AccountSettings): Servers {
  requireAddress(address);
  const old = imapOf(stored);
  const base = presetOf(address, changes, stored) ?? old;
  const imap = endpointOf("imap", base?.imap, changes.imap, changes.imapSecurity);
  if (!imap)
    throw refuse(
      `No preset is known for ${address}. Name its servers with --imap HOST and --smtp HOST, or its provider with --preset NAME. For Microsoft 365, give --microsoft-client ID.`,
    );
  const smtp =
    changes.smtp === null
      ? undefined
      : endpointOf("smtp", base?.smtp ?? undefined, changes.smtp, changes.smtpSecurity);
  if (!smtp && changes.smtp !== null && !old)
    throw refuse(
      "Name the server that sends with --smtp HOST, or add --no-smtp for a mail account that only reads.",
    );
  if (!smtp && (changes.smtpSecurity ?? changes.smtpUser ?? changes.smtpPassword) !== undefined)
    throw refuse(
      "The mail account has no SMTP server for that setting or second password. Name one with --smtp HOST.",
    );
  const signIn = imapSignInOf(changes, stored);
  // Gmail takes a token only under its owner's name. Microsoft wants the mailbox's, which may be a shared one.
  const signedInAs = signIn === "google" ? changes.signInAs : undefined;
  const user = changes.user ?? signedInAs ?? old?.imap.user ?? address;
  const ownSmtpUser = old?.smtp?.user === old?.imap.user ? undefined : old?.smtp?.user;
  const servers = checked(
    imapAccount.pick({ imap: true, smtp: true, ca: true, filesOwnSent: true }).safeParse({
      imap: { ...imap, user },
      smtp: smtp ? { ...smtp, user: changes.smtpUser ?? ownSmtpUser ?? user } : null,
      ca: or(changes.ca, old?.ca) ?? undefined,
      filesOwnSent: or(changes.filesOwnSent, base?.filesOwnSent) ?? undefined,
    }),
  );
  checkServersTake(signIn, servers, changes, old);
  return servers;
}

/** Another port, other encryption or another authority may each put a stranger at the far end. */
function isSameServer(protocol: "imap" | "smtp", servers: Servers, old: Servers): boolean {
  const identity = ({ [protocol]: server, ca }: Servers) =>
    server && `${placeOf(server)} ${server.security} ${ca}`;
  return identity(servers) === identity(old);
}

/** A stored password or sign-in goes only to the servers that it was given for. */
export function needsPassword(servers: Servers, stored?: AccountSettings): boolean {
  const old = imapOf(stored);
  return (
    !old || !isSameServer("imap", servers, old) || (!!servers.smtp && !isSameServer("smtp", servers, old))
  );
}

/** Without one, SMTP is given IMAP's. */
export function ownSmtpPassword(servers: Servers, changes: AccountChanges, stored?: AccountSettings) {
  const old = imapOf(stored);
  return changes.smtpPassword ?? (old && isSameServer("smtp", servers, old) ? old.smtpPassword : undefined);
}

function secretsOf(servers: Servers, changes: AccountChanges, stored?: AccountSettings) {
  const signIn = imapSignInOf(changes, stored);
  if (signIn) {
    const vendor = vendorOf(signIn);
    if (changes[vendor]?.id !== undefined || !needsPassword(servers, stored) || !stored) return { signIn };
    throw refuse(
      `The stored sign-in is never sent to a changed server. Sign in again with ${CLIENT_FLAGS[vendor]}.`,
    );
  }
  if (changes.password === undefined && needsPassword(servers, stored))
    throw refuse(
      stored
        ? "The stored password is never sent to a changed server. Give it again on standard input, with --password-stdin."
        : "There is no password. Give it on standard input, with --password-stdin.",
    );
  const old = imapOf(stored);
  const password = changes.password ?? old?.password;
  const smtpPassword = ownSmtpPassword(servers, changes, stored);
  return { password, smtpPassword: smtpPassword === password ? undefined : smtpPassword };
}

export function parseRegion(text: string): string {
  const region = text.trim().toUpperCase();
  if (isSupportedCountry(region)) return region;
  throw refuse(`--region must be a country's two letters, such as IT, GB or US, but it is ${quote(text)}.`);
}

/** Refuses each value that is wrong by itself, for a caller that will ask for what is missing. */
export function checkGiven(address: string | undefined, changes: AccountChanges): void {
  const { preset, imap, smtp, region, name, signature = null, watched = [], indexed = [] } = changes;
  if (address !== undefined) requireAddress(address);
  if (preset !== undefined) presetNamed(preset);
  if (imap !== undefined) parsePlace("imap", imap);
  if (typeof smtp === "string") parsePlace("smtp", smtp);
  if (typeof region === "string") parseRegion(region);
  checkLimits({ name: name?.trim() ?? null, signature, watched, indexed });
}

function providerOf(
  address: string,
  changes: AccountChanges,
  stored?: AccountSettings,
): AccountSettings["provider"] {
  if (isThroughGraph(changes, stored)) return { kind: "graph" };
  const servers = serversOf(address, changes, stored);
  const secrets = secretsOf(servers, changes, stored);
  return { kind: "imap", settings: checked(imapAccount.safeParse({ address, ...servers, ...secrets })) };
}

/** It asks no server, so every mistake that it can find is found before anything is changed. */
export function settingsOf(
  address: string,
  changes: AccountChanges,
  stored?: AccountSettings,
): AccountSettings {
  const kept = stored ?? NEW_ACCOUNT;
  const region = or(changes.region, kept.region);
  const settings: AccountSettings = {
    provider: providerOf(address, changes, stored),
    name: or(changes.name, kept.name)?.trim() || null,
    signature: or(changes.signature, kept.signature) || null,
    watched: changes.watched ?? kept.watched,
    indexed: changes.indexed ?? kept.indexed,
    masked: changes.masked ?? kept.masked,
    region: region === null ? null : parseRegion(region),
    calendar: stored?.calendar,
    drive: stored?.drive,
  };
  checkSettings(address, settings);
  return settings;
}

/** It asks no server, and refuses every mistake that it can find. */
export function planMailSignIn(bridge: BridgeProfile | undefined, address: string, changes: AccountChanges) {
  const stored = bridge && findAccount(bridge.db, address);
  const uses = settingsOf(address, changes, stored);
  const [kind, held] = [mailSignInOf(uses), stored ? listSignIns(bridge.db, stored.id) : []];
  return planSignIns({ address, uses, held }, kind ? [kind] : [], changes);
}
