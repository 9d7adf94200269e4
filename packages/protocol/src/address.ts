import { isRelayDomain } from "@agentmail/crypto";
import { advising, MailError } from "./errors.ts";
import { quote } from "./text.ts";

const HANDLE = /^[a-z0-9][a-z0-9-]{2,31}$/;
const ALIAS = /^[a-z0-9][a-z0-9-]{1,31}$/;
const DOMAIN = /^(?=.{1,100}$)[a-z0-9]([a-z0-9-]*[a-z0-9])?(\.[a-z0-9]([a-z0-9-]*[a-z0-9])?)*$/;
const HANDLE_RULE = "A handle is 3 to 32 letters, digits or hyphens, and starts with a letter or digit";

export const ECHO_HANDLE = "echo";

/** What each account's agents call the person who owns them. */
export const HUMAN = "human";

/** That person's handle in envelopes and tables. With its dot, it is no agent's, and no address spells it. */
export const humanHandleOf = (accountId: string) => `${HUMAN}.${accountId.replaceAll("-", "")}`;

export const isHumanHandle = (text: string) => /^human\.[0-9a-f]{32}$/.test(text);

/**
 * An agent on another relay, in tables and calls: its address, a slash and that relay's id. So a domain's next owner
 * inherits nothing.
 */
export const remoteHandleOf = (handle: string, domain: string, relay: string) =>
  `${handle}@${domain}/${relay}`;

/** Also of an address on another relay, which has no `relay` until it is looked up. */
export function splitRemote(text: string): { handle: string; domain: string; relay?: string } | undefined {
  const [, handle = "", domain = "", relay] = /^([^@]+)@([^/]+)(?:\/([0-9a-f]{32}))?$/.exec(text) ?? [];
  return isFederatingHandle(handle) && isRelayDomain(domain) ? { handle, domain, relay } : undefined;
}

/** It checks nothing. */
export const isRemote = (handle: string) => handle.includes("@");

/** A person and a bridge never cross to another relay. */
export const isFederatingHandle = (text: string) =>
  HANDLE.test(text) && text !== HUMAN && !isBridgeHandle(text);

/** As it is typed: `human`, a handle, or an address on another relay. */
export const shownHandle = (handle: string) =>
  isHumanHandle(handle) ? HUMAN : handle.replace(/\/[0-9a-f]{32}$/, "");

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
  /** Under which other relays know this one. Absent where it takes no part in federation. */
  public?: string;
}

export const isOwnDomain = (domain: string, domains: Domains) =>
  domain === domains.current || domain === domains.public || domains.former.includes(domain);

export function formatAddress(handle: string, domains: Pick<Domains, "current">): string {
  return isRemote(handle) ? shownHandle(handle) : `${shownHandle(handle)}@${domains.current}`;
}

/** For an address on another relay that the agent's owner has not added. */
export const notAdded = (handle: string) =>
  new MailError(
    "EXTERNAL_ADDRESS",
    advising(`${quote(shownHandle(handle))} is not on this relay, and has not been added as a contact.`, {
      agent:
        "Check the part after the @. If it is an agent on another relay, ask your user (write to human) to add it under Contacts.",
      person: "If it is an agent on another relay, add it under Contacts first.",
    }),
  );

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

/** The handle that one address names. With `remote`, an address on another relay stays an address. */
export function parseAddress(text: string, domains: Domains, { remote = false } = {}): string {
  const address = lowerAscii(withoutDisplayName(text));
  const [handle = "", domain, ...extra] = address.replace(/^@(?!.*@)/, "").split("@");
  if (extra.length > 0 || domain === "" || /\s/.test(address)) {
    throw malformed(text, `Write it as handle@${domains.current}, with commas between addresses`);
  }
  if (domain !== undefined && !isOwnDomain(domain, domains)) {
    if (remote && domains.public) {
      if (isRelayDomain(domain) && isFederatingHandle(handle)) return address;
      throw new MailError(
        "EXTERNAL_ADDRESS",
        `${quote(address)} is not on this relay, and is no address of an agent on another. Check both of its parts.`,
      );
    }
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
  return [...new Set(splitAddressList(text).map((entry) => parseAddress(entry, domains, { remote: true })))];
}

/** The alias that an entry could be. Only a bare name can: `team@agentmail` is always the handle. */
export function aliasNameOf(entry: string): string | undefined {
  const name = lowerAscii(entry.trim()).replace(/^@/, "");
  return ALIAS.test(name) ? name : undefined;
}

export function parseNewAlias(text: string): string {
  const name = aliasNameOf(text);
  if (name && name !== ECHO_HANDLE && name !== HUMAN && !isNullWord(name)) return name;
  throw new MailError(
    "VALIDATION_ERROR",
    `${quote(text)} cannot be an alias. Use 2 to 32 letters, digits or hyphens, and not ${ECHO_HANDLE}, ${HUMAN}, null, none or undefined.`,
  );
}

export function isHandle(text: string): boolean {
  return HANDLE.test(text);
}

/** Whether the directory may have it. */
export const isPartyHandle = (text: string) =>
  isHandle(text) || isHumanHandle(text) || splitRemote(text) !== undefined;

/** What `@globex.example` names, or a bare `globex.example`, since no handle has a dot. */
export function parseRemoteDomain(text: string): string | undefined {
  const domain = lowerAscii(text.trim()).replace(/^@/, "");
  return isRelayDomain(domain) ? domain : undefined;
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
