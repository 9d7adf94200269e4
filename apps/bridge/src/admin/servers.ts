// Where a mail account's servers are, from what the owner gives, a preset, and what is stored.
import { isIPv6 } from "node:net";
import { domainToASCII } from "node:url";
import { refuse } from "@agentmail/keystore/refuse";
import { quote } from "@agentmail/protocol";
import type { Endpoint, Server } from "../providers/imap/account.ts";

export type Protocol = "imap" | "smtp";
export type Security = Server["security"];

const USUAL_PORTS = {
  imap: { tls: 993, starttls: 143, none: 143 },
  smtp: { tls: 465, starttls: 587, none: 587 },
};
const USUAL_SECURITY: Partial<Record<number, Security>> = {
  993: "tls",
  465: "tls",
  143: "starttls",
  587: "starttls",
  25: "starttls",
};

export const placeOf = ({ host, port }: Endpoint) => `${isIPv6(host) ? `[${host}]` : host}:${port}`;

export function parsePlace(protocol: Protocol, text: string): { host: string; port?: number } {
  const given = text.trim();
  if (isIPv6(given)) return { host: given };
  const [, bracketed, name = "", digits] =
    /^(?:\[([\da-f:.]+)\]|([^\s:/@[\]]+))(?::(\d+))?$/i.exec(given) ?? [];
  const host = bracketed ?? domainToASCII(name);
  const port = digits === undefined ? undefined : Number(digits);
  if (host && (port === undefined || (port >= 1 && port <= 65_535))) return { host, port };
  throw refuse(
    `--${protocol} must be a host, or a host and a port, such as ${protocol}.example.com:${USUAL_PORTS[protocol].tls}, but it is ${quote(text)}.`,
  );
}

export const usualSecurity = (port: number | undefined) => USUAL_SECURITY[port ?? 0];

/** Undefined if neither `place` nor `base` names a host. Nothing but the owner's own word leads to "none". */
export function endpointOf(
  protocol: Protocol,
  base: Endpoint | undefined,
  place: string | undefined,
  wanted: Security | undefined,
): Endpoint | undefined {
  const given = place === undefined ? undefined : parsePlace(protocol, place);
  const host = given?.host ?? base?.host;
  if (host === undefined) return undefined;
  const kept = base?.host === host ? base : undefined;
  const newPort = given?.port === kept?.port ? undefined : given?.port;
  const security = wanted ?? usualSecurity(newPort) ?? kept?.security ?? "tls";
  const usual = USUAL_PORTS[protocol];
  const unusualPort = kept && kept.port !== usual[kept.security] ? kept.port : undefined;
  return { host, port: given?.port ?? unusualPort ?? usual[security], security };
}
