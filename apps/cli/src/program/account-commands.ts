import { Argument, type Command, Option } from "commander";
import { bridgeCommandOf, collect } from "./kinds.ts";

const ADD_HELP = `
Nothing is saved unless every server and folder answers. For an address that is there already, only what is
given changes. A changed server needs the password again.

With --microsoft-client it goes through Microsoft Graph, unless --preset or --imap is given.`;

const CONNECT_HELP = `
Nothing is saved unless what is connected answers. What is not named stays as it is.`;

const accounts = () => import("../bridge/accounts.ts");
const services = () => import("../bridge/services.ts");

const security = (protocol: string) =>
  new Option(
    `--${protocol}-security <kind>`,
    "default: by the port, or tls; none only on this machine",
  ).choices(["tls", "starttls", "none"]);

function withSignInOptions(command: Command): Command {
  return command
    .option("--microsoft-client <id>", "sign in at Microsoft, with the client id of your own app")
    .option("--tenant <name>", "that app's tenant, if it serves only one (default: common)")
    .option("--device-code", "sign in at Microsoft with a code, on any device")
    .option("--no-device-code", "sign in with a browser on this machine again")
    .option("--google-client <file>", "sign in at Google, with the JSON file of your own client")
    .option("--sign-in-as <address>", "who signs in, if that is not the mail account's address")
    .option("--microsoft-login-url <url>", "the identity service of a national cloud")
    .option("--microsoft-api-url <url>", "its Graph, or for IMAP its Outlook")
    .option("--google-login-url <url>", "in place of https://accounts.google.com")
    .option("--google-api-url <url>", "in place of https://www.googleapis.com");
}

export function withAccountOptions(command: Command): Command {
  return withSignInOptions(command)
    .option(
      "--password-stdin",
      "read the password from standard input; a second line is SMTP's, if it differs",
    )
    .option("--preset <name>", "the provider, such as gmail or fastmail (default: by the address)")
    .option("--imap <host[:port]>", "the IMAP server")
    .addOption(security("imap"))
    .option("--smtp <host[:port]>", "the SMTP server")
    .option("--no-smtp", "never send from this mail account")
    .addOption(security("smtp"))
    .option("--user <name>", "the name to sign in with (default: the address)")
    .option("--smtp-user <name>", "the name for SMTP, if it differs")
    .option("--ca <file>", "trust only this certificate, or what it has signed")
    .option("--no-ca", "trust the usual authorities again")
    .addOption(
      new Option("--files-sent <answer>", "whether the provider puts sent mail in Sent itself").choices([
        "yes",
        "no",
        "unknown",
      ]),
    )
    .option("--name <text>", "the sender's name, in From")
    .option("--no-name", "send with the bare address")
    .option("--signature-file <path>", "text to put under each message")
    .addOption(new Option("--no-signature", "put nothing there").conflicts("signatureFile"))
    .option(
      "--watch <folder>",
      "deliver this folder's new mail; repeat it for more (default: INBOX)",
      collect,
    )
    .option("--no-watch", "deliver none")
    .option("--index <folder>", "keep an encrypted search index of it; repeat it for more", collect)
    .option("--no-index", "index none")
    .option("--mask", "show agents placeholders for addresses, and for bank, card, tax and phone numbers")
    .option("--no-mask", "show them as they are")
    .option("--region <country>", "where numbers without a prefix are from, such as IT")
    .option("--no-region", "assume no country");
}

function withConnectOptions(command: Command): Command {
  return command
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
}

export function addAccountCommands(parent: Command): void {
  withAccountOptions(
    bridgeCommandOf(parent, "add <address>", "add a mail account, or change it", ADD_HELP),
  ).action(async (address, options) => (await accounts()).add(address, options));
  withSignInOptions(
    withConnectOptions(
      bridgeCommandOf(
        parent,
        "connect <address>",
        "give a mail account a calendar or Drive, or take it away",
        CONNECT_HELP,
      ),
    ),
  ).action(async (address, options) => (await services()).connect(address, options));
  withSignInOptions(bridgeCommandOf(parent, "sign-in <address>", "sign in at Microsoft or Google again"))
    .addArgument(
      new Argument("[which]", "default: each that it has").choices(["microsoft", "microsoft-imap", "google"]),
    )
    .action(async (address, kind, options) => (await services()).signIn(address, kind, options));
  bridgeCommandOf(parent, "list", "list the mail accounts, without passwords").action(async (options) =>
    (await accounts()).list(options),
  );
  bridgeCommandOf(
    parent,
    "remove <address>",
    "forget a mail account, with its passwords, sign-ins, grants and index",
  ).action(async (address, options) => (await accounts()).remove(address, options));
}
