// Finds the one calendar that is meant at a CalDAV server.

import { refuse } from "@agentmail/keystore/refuse";
import { quote } from "@agentmail/protocol";
import { findCalendars } from "../providers/caldav/discover.ts";
import { isSafeUrl } from "../providers/web/service.ts";
import { asRefusal } from "./with-provider.ts";

export interface CaldavChanges {
  /** Of the server, a principal, a home or a calendar. */
  url?: string;
  user?: string;
  password?: string;
  /** The calendar's, where there are several. */
  name?: string;
}

type Login = Record<"url" | "user" | "password", string>;

/** Where the password will go, and as whom. A stored one goes only to the server that it was given for. */
export function caldavLogin(address: string, changes: CaldavChanges, old?: Login) {
  const { url: text = old?.url, user = old?.user ?? address } = changes;
  if (text === undefined)
    throw refuse("Name the CalDAV server with --caldav-url, such as https://dav.example.com.");
  const url = URL.parse(text.includes("://") ? text : `https://${text}`);
  if (!url || !isSafeUrl(url) || url.username || url.password)
    throw refuse("--caldav-url must begin with https://, or http://127.0.0.1, and hold no name or password.");
  if (!/^[^\p{Cc}:]+$/u.test(user)) throw refuse("--caldav-user must be one line, with no colon.");
  const isSameServer = old && new URL(old.url).origin === url.origin;
  return { url: url.href, user, password: changes.password ?? (isSameServer ? old.password : undefined) };
}

export async function chooseCaldav(address: string, changes: CaldavChanges, old?: Login) {
  const { url, user, password } = caldavLogin(address, changes, old);
  if (password === undefined)
    throw refuse(
      `There is no password for ${new URL(url).host}. Give it on standard input, with --password-stdin.`,
    );
  const found = await findCalendars({ url, user, password }).catch(asRefusal);
  const wanted = changes.name?.trim().normalize().toLowerCase();
  const [chosen, ...others] = found.filter(
    ({ name }) => wanted === undefined || name.normalize().toLowerCase() === wanted,
  );
  if (chosen && others.length === 0) return { kind: "caldav" as const, url: chosen.url, user, password };
  if (found.length === 0) throw refuse(`${user} has no calendar at ${url}. Make one there first.`);
  const choices = found.slice(0, 50).map(({ name, url }) => `${quote(name)} (${url})`);
  throw refuse(
    `${chosen ? "There are several calendars" : `There is no calendar ${quote(changes.name ?? "")}`}. Choose one with --caldav-name or --caldav-url: ${choices.join(", ")}.`,
  );
}
