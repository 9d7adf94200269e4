// The servers of common providers.
import type { Endpoint, ImapAccount } from "./account.ts";

export interface Preset {
  name: string;
  label: string;
  /** Of its addresses. An address in a domain of one's own needs the preset's name. */
  domains: readonly string[];
  imap: Endpoint;
  smtp: Endpoint;
  /** Undefined where that is unknown, or is a setting of the account. */
  filesOwnSent: boolean | undefined;
  /** The sign-in that its servers take. */
  signIn?: ImapAccount["signIn"];
  /** What to do at the provider first. */
  advice: string;
}

const tls = (host: string, port: number): Endpoint => ({ host, port, security: "tls" });
const starttls = (host: string, port: number): Endpoint => ({ host, port, security: "starttls" });
const usual = (imap: string, smtp: string) => ({
  imap: tls(imap, 993),
  smtp: tls(smtp, 465),
  filesOwnSent: undefined,
});
const microsoft = (smtp: string) => ({
  imap: tls("outlook.office365.com", 993),
  smtp: starttls(smtp, 587),
  filesOwnSent: true,
  signIn: "microsoft-imap" as const,
});
const under = (name: string, endings: string) => endings.split(" ").map((ending) => `${name}.${ending}`);

const APP_PASSWORD = "It needs an app password, which you make in the mail account's security settings.";
const WITH_TWO_FACTORS = "With two-factor sign-in, it needs an app password.";
const SWITCH_ON = `Switch on IMAP in the webmail's settings first. ${WITH_TWO_FACTORS}`;

export const PRESETS: readonly Preset[] = [
  {
    name: "gmail",
    label: "Gmail or Google Workspace",
    domains: ["gmail.com", "googlemail.com"],
    ...usual("imap.gmail.com", "smtp.gmail.com"),
    filesOwnSent: true,
    signIn: "google",
    advice: `${APP_PASSWORD} Google offers those only once 2-Step Verification is on.`,
  },
  {
    name: "outlook",
    label: "Outlook.com or Hotmail",
    domains: [
      ...under("outlook", "com de es fr it"),
      ...under("hotmail", "com co.uk de es fr it"),
      ...under("live", "com co.uk de fr it"),
      "msn.com",
    ],
    ...microsoft("smtp-mail.outlook.com"),
    advice:
      "It takes no password, only a sign-in at Microsoft. Switch on IMAP in the webmail's settings first.",
  },
  {
    name: "microsoft-365",
    label: "Microsoft 365",
    domains: [],
    ...microsoft("smtp.office365.com"),
    advice: "It takes no password, only a sign-in at Microsoft. The mailbox must allow IMAP and SMTP AUTH.",
  },
  {
    name: "icloud",
    label: "iCloud Mail",
    domains: ["icloud.com", "me.com", "mac.com"],
    imap: tls("imap.mail.me.com", 993),
    smtp: starttls("smtp.mail.me.com", 587),
    filesOwnSent: undefined,
    advice: `${APP_PASSWORD} If IMAP refuses the address as the user name, give the part before the @.`,
  },
  {
    name: "yahoo",
    label: "Yahoo Mail",
    domains: [...under("yahoo", "com co.uk ca de es fr it com.au com.br"), "ymail.com", "rocketmail.com"],
    ...usual("imap.mail.yahoo.com", "smtp.mail.yahoo.com"),
    advice: APP_PASSWORD,
  },
  {
    name: "aol",
    label: "AOL Mail",
    domains: ["aol.com", "aim.com"],
    ...usual("imap.aol.com", "smtp.aol.com"),
    advice: APP_PASSWORD,
  },
  {
    name: "fastmail",
    label: "Fastmail",
    domains: under("fastmail", "com fm"),
    ...usual("imap.fastmail.com", "smtp.fastmail.com"),
    advice: `${APP_PASSWORD} Give it access to IMAP and SMTP.`,
  },
  {
    name: "gmx",
    label: "GMX (Germany, Austria, Switzerland)",
    domains: under("gmx", "net de at ch eu org info biz"),
    ...usual("imap.gmx.net", "mail.gmx.net"),
    advice: SWITCH_ON,
  },
  {
    name: "gmx-com",
    label: "GMX (gmx.com)",
    domains: ["gmx.com"],
    ...usual("imap.gmx.com", "mail.gmx.com"),
    advice: SWITCH_ON,
  },
  {
    name: "web-de",
    label: "WEB.DE",
    domains: ["web.de"],
    imap: tls("imap.web.de", 993),
    smtp: starttls("smtp.web.de", 587),
    filesOwnSent: undefined,
    advice: SWITCH_ON,
  },
  {
    name: "zoho",
    label: "Zoho Mail",
    domains: ["zoho.com", "zohomail.com"],
    ...usual("imap.zoho.com", "smtp.zoho.com"),
    filesOwnSent: true,
    advice: `${SWITCH_ON} Paid accounts with a domain of their own, and other regions, have other hosts: the webmail's settings name them.`,
  },
  {
    name: "mailbox-org",
    label: "mailbox.org",
    domains: ["mailbox.org"],
    ...usual("imap.mailbox.org", "smtp.mailbox.org"),
    advice: WITH_TWO_FACTORS,
  },
  {
    name: "posteo",
    label: "Posteo",
    domains: under("posteo", "de net at ch eu org com"),
    ...usual("posteo.de", "posteo.de"),
    advice: "Use an app password if you made one. The mail account must allow access by mail programs.",
  },
  {
    name: "proton",
    label: "Proton Mail, through Proton Mail Bridge",
    domains: ["proton.me", "protonmail.com", "protonmail.ch", "pm.me"],
    imap: starttls("127.0.0.1", 1143),
    smtp: starttls("127.0.0.1", 1025),
    filesOwnSent: true,
    advice:
      "Proton Mail Bridge must run on this machine. Use the password that it shows. Export its certificate in its advanced settings, and give that as the CA.",
  },
  {
    name: "aruba",
    label: "Aruba",
    domains: ["aruba.it"],
    ...usual("imaps.aruba.it", "smtps.aruba.it"),
    advice: "Also for domains that Aruba hosts. PEC mailboxes have other hosts.",
  },
  {
    name: "libero",
    label: "Libero Mail",
    domains: ["libero.it", "inwind.it", "iol.it", "blu.it"],
    ...usual("imapmail.libero.it", "smtp.libero.it"),
    advice: WITH_TWO_FACTORS,
  },
];

export function presetFor(address: string): Preset | undefined {
  const domain = /@([^@]+)$/.exec(address.trim().toLowerCase())?.[1] ?? "";
  return PRESETS.find(({ domains }) => domains.includes(domain));
}
