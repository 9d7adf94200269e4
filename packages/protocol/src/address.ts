import { MailError } from "./errors.ts";
import { quote } from "./text.ts";

const HANDLE = /^[a-z0-9][a-z0-9-]{2,31}$/;
const ALIAS = /^[a-z0-9][a-z0-9-]{1,31}$/;
const DOMAIN = /^(?=.{1,100}$)[a-z0-9]([a-z0-9-]*[a-z0-9])?(\.[a-z0-9]([a-z0-9-]*[a-z0-9])?)*$/;
const HANDLE_RULE = "A handle is 3 to 32 letters, digits or hyphens, and starts with a letter or digit";

export const ECHO_HANDLE = "echo";

/** Compared with hyphens removed, so that `no-reply` and `post-master` are covered. */
const RESERVED_HANDLES = new Set(
  `abuse admin administrator agentmail anonymous approval approvals billing bridge daemon echo everyone help
  hostmaster human mailerdaemon moderator noreply official operator owner postmaster postoffice relay root
  security staff superuser support sysadmin system user webmaster`.split(/\s+/),
);

/** Models write these for an option that they mean to leave out, so no new agent or alias may have one as its name. */
export const isNullWord = (text: string) => /^(null|undefined|none)$/i.test(text.trim());

export interface Domains {
  current: string;
  /** Addresses on these still reach the relay's agents. */
  former: readonly string[];
}

export function formatAddress(handle: string, domains: Domains): string {
  return `${handle}@${domains.current}`;
}

/** It checks nothing, so it is no way to find whom an address names: `parseAddress` is. */
export const withoutDomain = (address: string) => address.replace(/@.*/, "");

// toLowerCase alone would turn the Kelvin sign into "k", and a look-alike into a real handle.
const lowerAscii = (text: string) => text.replace(/[A-Z]+/g, (letters) => letters.toLowerCase());

function malformed(text: string, reason: string): MailError {
  return new MailError("VALIDATION_ERROR", `${quote(text.trim())} is not an address. ${reason}.`);
}

/** Blanks out quoted display names, keeping every position, so that their commas and brackets are inert. */
function maskQuoted(text: string): string {
  let masked = "";
  let quoted = false;
  for (let at = 0; at < text.length; at++) {
    const character = text[at];
    if (quoted && character === "\\") {
      masked += "__";
      at++;
      continue;
    }
    if (character === '"') quoted = !quoted;
    masked += quoted ? "_" : character;
  }
  if (quoted) throw malformed(text, "Close its quotation mark");
  return masked;
}

/** Of `Name <address>`, only the part in brackets counts. */
function withoutDisplayName(text: string): string {
  const masked = maskQuoted(text).trimEnd();
  if (/[,;]/.test(masked)) throw malformed(text, "Give one address, not a list");
  if (!/[<>]/.test(masked)) return text.trim();
  const open = masked.indexOf("<");
  if (open < 0 || open !== masked.lastIndexOf("<") || masked.indexOf(">") !== masked.length - 1) {
    throw malformed(text, "Write it as Name <handle@domain>, with commas between addresses");
  }
  return text.slice(open + 1, masked.length - 1).trim();
}

/** The handle that one address names. */
export function parseAddress(text: string, domains: Domains): string {
  const address = lowerAscii(withoutDisplayName(text));
  const [handle = "", domain, ...extra] = address.replace(/^@(?!.*@)/, "").split("@");
  if (extra.length > 0 || domain === "" || /\s/.test(address)) {
    throw malformed(text, `Write it as handle@${domains.current}, with commas between addresses`);
  }
  if (domain !== undefined && domain !== domains.current && !domains.former.includes(domain)) {
    throw new MailError(
      "EXTERNAL_ADDRESS",
      `${quote(address)} is not on this relay, which delivers only to addresses that end in @${domains.current}. Check the part after the @.`,
    );
  }
  if (!HANDLE.test(handle)) throw malformed(text, HANDLE_RULE);
  return handle;
}

/** The entries of a list separated by commas or semicolons. */
export function splitAddressList(text: string): string[] {
  return [...maskQuoted(text).matchAll(/[^,;]+/g)]
    .map(({ index, 0: entry }) => text.slice(index, index + entry.length))
    .filter((entry) => entry.trim() !== "");
}

/** The distinct handles in a list, in order. */
export function parseAddressList(text: string, domains: Domains): string[] {
  return [...new Set(splitAddressList(text).map((entry) => parseAddress(entry, domains)))];
}

/** The alias that an entry could be. Only a bare name can: `team@agentmail` is always the handle. */
export function aliasNameOf(entry: string): string | undefined {
  const name = lowerAscii(entry.trim()).replace(/^@/, "");
  return ALIAS.test(name) ? name : undefined;
}

export function parseNewAlias(text: string): string {
  const name = aliasNameOf(text);
  if (name && name !== ECHO_HANDLE && !isNullWord(name)) return name;
  throw new MailError(
    "VALIDATION_ERROR",
    `${quote(text)} cannot be an alias. Use 2 to 32 letters, digits or hyphens, and not ${ECHO_HANDLE}, null, none or undefined.`,
  );
}

export function isHandle(text: string): boolean {
  return HANDLE.test(text);
}

export function isDomain(text: string): boolean {
  return DOMAIN.test(text);
}

/** A bridge has a handle so that its keys can be looked up and pinned. No agent can have one of this form. */
export function isBridgeHandle(text: string): boolean {
  return /^bridge-[0-9a-f]{12}$/.test(text);
}

/** The handle for a new agent. */
export function parseNewHandle(text: string): string {
  const handle = lowerAscii(text.trim());
  if (!HANDLE.test(handle)) {
    throw new MailError("VALIDATION_ERROR", `${quote(text)} is not a valid handle. ${HANDLE_RULE}.`);
  }
  if (RESERVED_HANDLES.has(handle.replaceAll("-", "")) || isBridgeHandle(handle) || isNullWord(handle)) {
    throw new MailError("HANDLE_TAKEN", `The handle ${quote(handle)} is reserved. Choose another.`);
  }
  return handle;
}
