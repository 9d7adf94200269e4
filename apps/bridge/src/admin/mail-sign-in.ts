// Whether a mail account goes through Graph, and what its IMAP and SMTP servers are given.
import { refuse } from "@agentmail/keystore/refuse";
import { vendorName } from "../core/sign-in/vendor.ts";
import type { ImapAccount } from "../providers/imap/account.ts";
import { PRESETS } from "../providers/imap/presets.ts";
import { type AccountSettings, imapOf } from "../store/accounts.ts";
import type { AccountChanges } from "./given-settings.ts";

const FOR_IMAP = [
  ...(["preset", "imap", "smtp", "imapSecurity", "smtpSecurity", "user", "smtpUser"] as const),
  ...(["ca", "filesOwnSent", "password", "google"] as const),
];

/** An account never changes between the two, because neither knows the other's ids. */
export function isThroughGraph(changes: AccountChanges, stored?: AccountSettings): boolean {
  const { microsoft, preset, imap } = changes;
  const isGraph = stored
    ? stored.provider.kind === "graph"
    : Boolean(microsoft) && (preset ?? imap) === undefined;
  if (isGraph && FOR_IMAP.some((name) => changes[name] !== undefined))
    throw refuse(
      `A mail account that goes through Microsoft Graph has no servers and no password. For IMAP, ${stored ? "remove it, and add it again with" : "add"} --preset outlook or --preset microsoft-365.`,
    );
  return isGraph;
}

/** Undefined where it is a password. */
export function imapSignInOf(changes: AccountChanges, stored?: AccountSettings): ImapAccount["signIn"] {
  const { microsoft, google, password } = changes;
  if ([microsoft, google, password].filter((way) => way !== undefined).length > 1)
    throw refuse(
      "A mail account signs in one way. Give only one of --microsoft-client, --google-client and --password-stdin.",
    );
  if (microsoft || google) return google ? "google" : "microsoft-imap";
  return password === undefined ? imapOf(stored)?.signIn : undefined;
}

/** A token opens the whole mailbox, so it goes only to its vendor's servers, or to those that were named for it. */
export function checkServersTake(
  signIn: ImapAccount["signIn"],
  servers: Pick<ImapAccount, "imap" | "smtp">,
  changes: AccountChanges,
  old: ImapAccount | undefined,
): void {
  for (const protocol of ["imap", "smtp"] as const) {
    const host = servers[protocol]?.host;
    if (host === undefined) continue;
    const isKept = old?.signIn === signIn && old?.[protocol]?.host === host;
    if (isKept || changes[protocol] !== undefined) continue;
    const taken = PRESETS.find((preset) => preset[protocol].host === host)?.signIn;
    if (!signIn && taken === "microsoft-imap")
      throw refuse(
        `${host} takes only a sign-in at Microsoft. Name your app there with --microsoft-client ID.`,
      );
    if (signIn && signIn !== taken)
      throw refuse(
        `${host} is not ${vendorName(signIn)}'s, so it is not given that sign-in. A calendar or Drive is added with the accounts connect command.`,
      );
  }
}

export const usesPassword = (changes: AccountChanges, stored?: AccountSettings) =>
  !isThroughGraph(changes, stored) && !imapSignInOf(changes, stored);
