// Reads what the flags of `setup` and `accounts add` say about a mail account.
import { X509Certificate } from "node:crypto";
import type { AccountChanges } from "@agentmail/bridge/admin";
import { refuse } from "@agentmail/keystore/refuse";
import { type Command, Option } from "commander";
import { decodeText, describeSource, readSmall, readText } from "../../input/read-input.ts";
import { io } from "../../process/io.ts";
import { collect } from "../kinds.ts";
import { readSignInFlags, type SignInFlags, withSignInOptions } from "./sign-in-flags.ts";

/** False is the flag's --no form. */
export interface AccountFlags
  extends SignInFlags,
    Pick<AccountChanges, "preset" | "imap" | "imapSecurity" | "smtpSecurity" | "user" | "smtpUser"> {
  passwordStdin?: boolean;
  smtp?: string | false;
  ca?: string | false;
  filesSent?: keyof typeof ANSWERS;
  name?: string | false;
  signature?: boolean;
  signatureFile?: string;
  watch?: string[] | false;
  index?: string[] | false;
  mask?: boolean;
  region?: string | false;
}

const ANSWERS = { yes: true, no: false, unknown: null };
const PEM_CERTIFICATE = /-----BEGIN CERTIFICATE-----([^-]*)-----END CERTIFICATE-----/g;

/** Spaces are kept, because a password may begin or end with one. */
export async function readPasswords(): Promise<Pick<AccountChanges, "password" | "smtpPassword">> {
  if (io.stdin.isTTY)
    throw refuse(
      "A terminal would show the password. Pipe it in, or leave out --password-stdin to be asked.",
    );
  const [password, smtpPassword, ...rest] = (await readText(undefined)).split(/\r?\n/);
  if (!password) throw refuse("--password-stdin found no password on the first line of standard input.");
  if (rest.some(Boolean))
    throw refuse(
      "--password-stdin takes the password, and on a second line SMTP's, but there are more lines.",
    );
  return { password, smtpPassword: smtpPassword || undefined };
}

/** The bridge adds the line that sets a signature off, so one in the file is dropped. */
async function readSignature(path: string): Promise<string> {
  const lines = (await readText(path)).split(/\r\n?|\n/).map((line) => line.trimEnd());
  const signature = lines
    .join("\n")
    .replace(/^\n*(--\n+)?/, "")
    .trimEnd();
  if (signature) return signature;
  throw refuse(`${describeSource(path)} is empty. For no signature, add --no-signature.`);
}

/** PEM or DER. Only certificates are kept, so a private key in the same file is never stored. */
async function readCertificates(path: string): Promise<string> {
  const bytes = await readSmall(path);
  const text = decodeText(bytes) ?? bytes.toString("latin1");
  const blocks = Array.from(text.matchAll(PEM_CERTIFICATE), ([, base64 = ""]) =>
    Buffer.from(base64, "base64"),
  );
  try {
    return (blocks.length > 0 ? blocks : [bytes]).map((der) => new X509Certificate(der).toString()).join("");
  } catch {
    throw refuse(
      `${describeSource(path)} is not a certificate in PEM or DER. Give --ca the server's, or its authority's.`,
    );
  }
}

const orNull = <Value>(flag: Value | false) => (flag === false ? null : flag);
const orNone = (flag: string[] | false | undefined) => (flag === false ? [] : flag);

export async function readAccountFlags(flags: AccountFlags): Promise<AccountChanges> {
  const { preset, imap, imapSecurity, smtpSecurity, user, smtpUser, ca, signatureFile, filesSent } = flags;
  const noSignature = flags.signature === false ? null : undefined;
  return {
    ...{ preset, imap, imapSecurity, smtp: orNull(flags.smtp), smtpSecurity, user, smtpUser },
    ca: typeof ca === "string" ? await readCertificates(ca) : orNull<undefined>(ca),
    filesOwnSent: filesSent && ANSWERS[filesSent],
    name: orNull(flags.name),
    signature: signatureFile === undefined ? noSignature : await readSignature(signatureFile),
    watched: orNone(flags.watch),
    indexed: orNone(flags.index),
    masked: flags.mask,
    region: orNull(flags.region),
    ...(await readSignInFlags(flags)),
    ...(flags.passwordStdin && (await readPasswords())),
  };
}

const security = (protocol: string) =>
  new Option(
    `--${protocol}-security <kind>`,
    "default: by the port, or tls; none only on this machine",
  ).choices(["tls", "starttls", "none"]);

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
