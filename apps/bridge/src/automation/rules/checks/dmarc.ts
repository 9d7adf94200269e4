// Whether the provider itself recorded a DMARC pass (RFC 8601). A sender can write the same header, but only further down.

import { type Field, valuesOf } from "@agentmail/reader/mime/fields";
import { addressKey } from "../../../platform/address-key.ts";
import { type AccountSettings, imapOf } from "../../../store/accounts.ts";

/** Exchange Online mostly gives no name, and starts with its first result. */
const NAMELESS = "";
const EXCHANGE = [NAMELESS, "mx.microsoft.com"];
const BY_IMAP_HOST = new Map([
  ["imap.gmail.com", ["mx.google.com"]],
  ["outlook.office365.com", EXCHANGE],
]);

/** Empty for a provider that the bridge does not know. */
export function knownAuthservIds(settings: Pick<AccountSettings, "provider">): string[] {
  const imap = imapOf(settings);
  return imap ? (BY_IMAP_HOST.get(imap.imap.host.toLowerCase()) ?? []) : EXCHANGE;
}

/** Comments and quoted strings hold the sender's own words, so they are emptied. Undefined if one is left open. */
function withoutRemarks(value: string): string | undefined {
  let [plain, depth, isQuoted] = ["", 0, false];
  for (let at = 0; at < value.length; at++) {
    const sign = value[at];
    if (sign === "\\" && (isQuoted || depth > 0)) at++;
    else if (sign === '"' && depth === 0) {
      isQuoted = !isQuoted;
      plain += sign;
    } else if (isQuoted) plain += /[\w.-]/.test(sign ?? "") ? sign : "?";
    else if (sign === "(") depth++;
    else if (sign === ")" && --depth < 0) return undefined;
    else plain += depth > 0 || sign === ")" ? " " : sign;
  }
  return depth === 0 && !isQuoted ? plain : undefined;
}

/** Read apart from the rest, so that a header which breaks off further on is still known for the provider's. */
function authservIdOf(value: string): string {
  const [, first = "", next] = /^(?:\s|\([^()]*\))*"?([^\s;=("]*)"?\s*(=?)/.exec(value.toLowerCase()) ?? [];
  return next === "=" ? NAMELESS : first || "?";
}

/** `fields` are as they came: decoding could turn a sender's encoded word into a result. */
export function hasDmarcPass(fields: Field[], authservIds: string[], sender: string): boolean {
  const all = valuesOf(fields, "authentication-results");
  // With no name to go by, only the topmost of all can be Exchange's.
  const candidates = authservIds.includes(NAMELESS) ? all.slice(0, 1) : all;
  const own = candidates.find((value) => authservIds.includes(authservIdOf(value)));
  const results = (withoutRemarks(own ?? "") ?? "").toLowerCase().split(";");
  const [result = "", ...others] = results.filter((each) => /^\s*dmarc\s*(?:\/\s*\d+\s*)?=/.test(each));
  const domains = [...result.matchAll(/\sheader\.from\s*=\s*"?([^\s"]+)/g)].map(([, domain]) =>
    addressKey(`@${domain}`),
  );
  return (
    others.length === 0 &&
    /^\s*dmarc\s*=\s*pass\s/.test(result) &&
    String(domains) === sender.replace(/.*@/, "@")
  );
}
