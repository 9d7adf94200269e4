// WebDAV's requests and answers (RFC 4918), over the service that every provider is called through.
import { type Element, isTag, type ParentNode } from "domhandler";
import { DomUtils, parseDocument } from "htmlparser2";
import { refused } from "../mail-provider.ts";
import type { Answer } from "../web/exchange.ts";
import { isSafeUrl, type ServiceRequest, type WebService, webService } from "../web/service.ts";

export interface CaldavSettings {
  url: string;
  user: string;
  password: string;
}

export interface Resource {
  url: URL;
  /** Those that it has, by name without a prefix. */
  properties: Map<string, Element>;
}

const NAME = "The calendar server";

export function checkedUrl(text: string): URL {
  const url = URL.parse(text);
  if (!url || !isSafeUrl(url))
    throw refused(
      "A calendar's address must start with https://, or with http://127.0.0.1 for a server on this machine.",
    );
  if (url.username || url.password)
    throw refused("Give the user and the password apart from the calendar's address.");
  return url;
}

/** The password goes to the origin of `url`, and to no other. */
export function davService({ url, user, password }: CaldavSettings, repair: string): WebService {
  const token = Buffer.from(`${user}:${password}`).toString("base64");
  const credential = { token: async () => token, discard() {}, repair };
  return webService({ name: NAME, base: checkedUrl(url).origin, scheme: "Basic", credential });
}

/** `content` may use the prefixes d, for WebDAV, and c, for CalDAV. Nothing from outside goes into it. */
export function davRequest(method: string, depth: 0 | 1, root: string, content: string): ServiceRequest {
  const namespaces = 'xmlns:d="DAV:" xmlns:c="urn:ietf:params:xml:ns:caldav"';
  return {
    method,
    headers: { depth: String(depth), "content-type": "application/xml; charset=utf-8" },
    body: `<?xml version="1.0" encoding="utf-8"?><${root} ${namespaces}>${content}</${root}>`,
    isRepeatable: true,
  };
}

export const propfind = (depth: 0 | 1, ...names: string[]) =>
  davRequest(
    "PROPFIND",
    depth,
    "d:propfind",
    `<d:prop>${names.map((name) => `<${name}/>`).join("")}</d:prop>`,
  );

const nameOf = ({ name }: Element) => name.slice(name.indexOf(":") + 1);

const childrenOf = (parent: ParentNode | undefined, name: string): Element[] =>
  parent?.children.filter(isTag).filter((child) => nameOf(child) === name) ?? [];

export const contentOf = (element: Element | undefined) =>
  element ? DomUtils.textContent(element).trim() : "";

export const hrefsOf = ({ properties }: Resource, name: string) =>
  childrenOf(properties.get(name), "href").map(contentOf);

const statusOf = (parent: Element) =>
  Number(/ (\d{3})\b/.exec(contentOf(childrenOf(parent, "status")[0]))?.[1]);

/** An answer that is cut short, or is some other page, must never pass for an empty calendar. */
export function resourcesOf({ status, bytes, isWhole }: Answer, asked: URL): Resource[] {
  const tooMuch = () => refused(`${NAME} has too much to list. Ask for a shorter period.`);
  if (!isWhole) throw tooMuch();
  const xml = bytes.toString();
  const [root] = childrenOf(parseDocument(xml, { xmlMode: true }), "multistatus");
  const isClosed = root?.children.length === 0 ? /(\/|multistatus\s*)>$/ : /multistatus\s*>$/;
  if (status !== 207 || !root || !isClosed.test(xml.trimEnd().slice(-100)))
    throw refused(`${NAME} did not answer as a CalDAV server does. Check its address.`);
  return childrenOf(root, "response").flatMap((response) => {
    if (statusOf(response) === 507) throw tooMuch();
    const url = URL.parse(contentOf(childrenOf(response, "href")[0]), asked.href);
    const found = childrenOf(response, "propstat")
      .filter((propstat) => statusOf(propstat) === 200)
      .flatMap((propstat) => childrenOf(propstat, "prop"))
      .flatMap(({ children }) => children.filter(isTag));
    return url ? { url, properties: new Map(found.map((property) => [nameOf(property), property])) } : [];
  });
}

export function holdsEvents({ properties }: Resource): boolean {
  const kinds = childrenOf(properties.get("supported-calendar-component-set"), "comp");
  const isCalendar = childrenOf(properties.get("resourcetype"), "calendar").length > 0;
  return isCalendar && (kinds.length === 0 || kinds.some(({ attribs }) => attribs.name === "VEVENT"));
}
