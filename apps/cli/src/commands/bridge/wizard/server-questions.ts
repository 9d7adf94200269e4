import {
  type AccountChanges,
  PRESETS,
  type Protocol,
  parsePlace,
  placeOf,
  type Security,
  type Server,
  usualSecurity,
} from "@agentmail/bridge/admin";
import { refuse } from "@agentmail/keystore/refuse";
import { askText, chooseOne } from "../../../terminal/prompts.ts";
import { requireAnswer } from "./answers.ts";

const SECURITIES = [
  { value: "tls", label: "TLS" },
  { value: "starttls", label: "STARTTLS" },
  { value: "none", label: "None", hint: "only for a server on this machine" },
];

async function askSecurity(protocol: Protocol, place: string, known?: Server | null): Promise<Security> {
  const usual =
    known && placeOf(known) === place ? known.security : usualSecurity(parsePlace(protocol, place).port);
  return (await chooseOne(`Its encryption for ${protocol.toUpperCase()}`, SECURITIES, usual)) as Security;
}

const askSmtp = (initial = "") =>
  askText(
    "The SMTP server (empty for a mail account that only reads)",
    initial,
    (text) => text && parsePlace("smtp", text),
  );

/** `known` are the answers to start from. */
export async function askServers(
  address: string,
  known?: { imap: Server; smtp: Server | null },
): Promise<AccountChanges> {
  const imap = await askText("The IMAP server, as HOST or HOST:PORT", known && placeOf(known.imap), (text) =>
    parsePlace("imap", text),
  );
  const imapSecurity = await askSecurity("imap", imap, known?.imap);
  const smtp = await askSmtp(known?.smtp ? placeOf(known.smtp) : "");
  const smtpSecurity = smtp ? await askSecurity("smtp", smtp, known?.smtp) : undefined;
  const user = await askText("The name to sign in with", known?.imap.user ?? address, requireAnswer);
  const withoutSmtp = { smtp: null, smtpUser: undefined, smtpPassword: undefined };
  return { imap, imapSecurity, smtpSecurity, user, ...(smtp ? { smtp } : withoutSmtp) };
}

const presetNamed = (text: string) =>
  PRESETS.find(({ name, imap }) => [name, imap.host].includes(text.toLowerCase()));

function requireHost(text: string): void {
  if (presetNamed(text)) return;
  if (/[.:]|^localhost$/.test(text)) parsePlace("imap", text);
  else throw refuse(`Name a server, or one of ${PRESETS.map(({ name }) => name).join(", ")}.`);
}

/** In two questions at most. The ports say which encryption to use. */
export async function askHost(): Promise<AccountChanges> {
  const question =
    "Who hosts it? A provider such as gmail, microsoft-365 or fastmail, or its IMAP server as HOST or HOST:PORT";
  const imap = await askText(question, "", requireHost);
  const preset = presetNamed(imap);
  if (preset) return { preset: preset.name };
  const smtp = await askSmtp(/^imap\.[^:]+/i.exec(imap)?.[0].replace(/^imap/i, "smtp"));
  return { imap, smtp: smtp || null };
}
