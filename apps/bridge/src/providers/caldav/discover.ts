// Finds an account's calendars from whatever address its owner has (RFC 6764, RFC 5397, RFC 4791 6.2.1).
import { getDomain } from "tldts";
import { hasFault, ProviderError, refused } from "../mail-provider.ts";
import {
  type CaldavSettings,
  checkedUrl,
  contentOf,
  davService,
  holdsEvents,
  hrefsOf,
  propfind,
  type Resource,
  resourcesOf,
} from "./dav.ts";

const REDIRECTS = [301, 302, 303, 307, 308];
const MOST = { redirects: 5, homes: 10 };
const PROPERTIES = [
  "d:resourcetype",
  "d:displayname",
  "d:current-user-principal",
  "c:calendar-home-set",
  "c:supported-calendar-component-set",
];

/** iCloud keeps each account on a host such as p42-caldav.icloud.com. Under co.uk or duckdns.org, a neighbour is a stranger. */
function isSameSite(given: URL, other: URL): boolean {
  if (other.origin === given.origin) return true;
  const [domain, otherDomain] = [given, other].map(({ hostname }) =>
    getDomain(hostname, { allowPrivateDomains: true }),
  );
  return other.protocol === "https:" && domain !== null && domain === otherDomain;
}

export async function findCalendars(settings: CaldavSettings): Promise<{ url: string; name: string }[]> {
  const given = checkedUrl(settings.url);

  function follow(link: string, from: URL): URL {
    const url = URL.parse(link, from.href);
    if (url && isSameSite(given, url)) return url;
    throw refused(
      `The calendar server points to ${url?.origin ?? "an address that is not valid"}, where the password was not sent. If you trust it, give that address.`,
    );
  }

  async function ask(url: URL, depth: 0 | 1, redirects = 0): Promise<Resource[]> {
    const request = { ...propfind(depth, ...PROPERTIES), accepts: [...REDIRECTS, 401] };
    const answer = await davService({ ...settings, url: url.href }, "").call(url.href, request);
    if (answer.status === 401)
      throw new ProviderError(
        "sign_in",
        "The calendar server refused the user or the password. iCloud and Fastmail need an app password.",
      );
    if (!REDIRECTS.includes(answer.status)) return resourcesOf(answer, url);
    if (redirects === MOST.redirects)
      throw refused("The calendar server redirects without an end. Check its address.");
    return ask(follow(answer.headers.get("location") ?? "", url), depth, redirects + 1);
  }

  const linksOf = (resource: Resource | undefined, name: string) =>
    resource ? hrefsOf(resource, name).map((href) => follow(href, resource.url)) : [];

  async function homesOf(resource: Resource): Promise<URL[]> {
    const homes = linksOf(resource, "calendar-home-set");
    const [principal] = homes.length > 0 ? [] : linksOf(resource, "current-user-principal");
    return principal ? linksOf((await ask(principal, 0))[0], "calendar-home-set") : homes;
  }

  async function search(url: URL): Promise<Resource[]> {
    const [resource] = await ask(url, 0);
    if (!resource) return [];
    if (holdsEvents(resource)) return [resource];
    const homes = await homesOf(resource);
    const lists = (homes.length > 0 ? homes : [follow(resource.url.href, url)]).slice(0, MOST.homes);
    return (await Promise.all(lists.map((home) => ask(home, 1)))).flat().filter(holdsEvents);
  }

  // The front page of Fastmail or Nextcloud is no part of CalDAV.
  const calendars = await search(given).catch((error) => {
    if (!hasFault(error, "refused")) throw error;
    return search(new URL("/.well-known/caldav", given)).catch((second) => {
      throw hasFault(second, "refused") ? error : second;
    });
  });
  return calendars.map(({ url, properties }) => ({
    url: follow(url.href, given).href,
    name: contentOf(properties.get("displayname")) || (url.pathname.split("/").findLast(Boolean) ?? url.host),
  }));
}
