// One calendar on a CalDAV server, as named objects of iCalendar text. No name leads outside it.
import { setImmediate } from "node:timers/promises";
import { DAY, orElse } from "@agentmail/protocol";
import { MOST_FETCHED, tooMany, Unreadable, widened } from "../calendar/agenda.ts";
import { knownZone, utcText } from "../calendar/zones.ts";
import type { Period } from "../calendar-provider.ts";
import { refused } from "../mail-provider.ts";
import type { WebService } from "../web/service.ts";
import { contentOf, davRequest, holdsEvents, hrefsOf, propfind, resourcesOf } from "./dav.ts";
import { withoutMailto } from "./ical/details.ts";
import { LARGEST_OBJECT } from "./ical/parse.ts";

export interface StoredObject {
  /** The last part of its path, decoded. */
  name: string;
  text: string;
}

const LARGEST_LIST_BYTES = 32 * 1024 * 1024;
/** Radicale 3.1 takes a DURATION of whole days for none, and would leave out such an event once it has begun. */
const LOOK_BACK_MS = 31 * DAY;
const GONE = [404, 410];

export const isName = (name: string) => !/^\.{0,2}$|[/\\\p{Cc}\p{Cs}]/u.test(name);

/** Empty if it has none that can be used. */
function lastPartOf({ pathname }: URL): string {
  return orElse(() => decodeURIComponent(pathname.slice(pathname.lastIndexOf("/") + 1)), "");
}

export function collectionAt(dav: WebService, address: URL) {
  const url = new URL(address.origin + address.pathname.replace(/\/?$/, "/"));
  const isItself = (other: URL) =>
    other.pathname.endsWith("/") || lastPartOf(other) === lastPartOf(new URL(url.href.slice(0, -1)));

  function hrefOf(name: string): string {
    if (!isName(name)) throw new Unreadable("its name on the server is not valid");
    return url.href + encodeURIComponent(name);
  }

  async function get(name: string): Promise<(StoredObject & { etag: string | null }) | undefined> {
    // Apache and nginx change the ETag of what they compress, and it then matches nothing.
    const request = { headers: { "accept-encoding": "identity" }, accepts: GONE, maxBytes: LARGEST_OBJECT };
    const { status, headers, bytes, isWhole } = await dav.call(hrefOf(name), request);
    if (GONE.includes(status)) return undefined;
    if (!isWhole) throw new Unreadable("it is too large");
    return { name, text: bytes.toString(), etag: headers.get("etag") };
  }

  async function describe(target: URL, ...names: string[]) {
    return resourcesOf(await dav.call(target.href, propfind(0, ...names)), target)[0];
  }

  return {
    get,

    async check() {
      const names = ["d:resourcetype", "c:supported-calendar-component-set"];
      const calendar = await describe(url, ...names, "c:calendar-timezone", "c:calendar-timezone-id");
      if (!calendar || !holdsEvents(calendar))
        throw refused("That address is not a calendar of events. Check it.");
      const property = (name: string) => contentOf(calendar.properties.get(name));
      const tzid = property("calendar-timezone-id") || /^TZID:(.*)/m.exec(property("calendar-timezone"))?.[1];
      const { headers } = await dav.call(url.href, { method: "OPTIONS", isRepeatable: true });
      return {
        zone: knownZone(tzid ?? "") ?? null,
        sendsInvitations: /\bcalendar-auto-schedule\b/.test(headers.get("dav") ?? ""),
      };
    },

    /** Those by which the server knows the user in an event (RFC 6638, 2.4.1). */
    async userAddresses(): Promise<string[]> {
      const calendar = await describe(url, "d:current-user-principal");
      const [href] = calendar ? hrefsOf(calendar, "current-user-principal") : [];
      const principal = href ? URL.parse(href, url.href) : null;
      if (principal?.origin !== url.origin) return [];
      const user = await describe(principal, "c:calendar-user-address-set");
      return user ? hrefsOf(user, "calendar-user-address-set").map(withoutMailto) : [];
    },

    /** Those that may have an occurrence in the period. Not every server would expand them. */
    async *around(period: Period): AsyncGenerator<StoredObject> {
      const { from, to } = widened(period);
      const [start, end] = [from - LOOK_BACK_MS, to].map((time) => utcText(time).replace(/[-:]/g, ""));
      const query = `<d:prop><d:getetag/><c:calendar-data/></d:prop><c:filter><c:comp-filter name="VCALENDAR"><c:comp-filter name="VEVENT"><c:time-range start="${start}" end="${end}"/></c:comp-filter></c:comp-filter></c:filter>`;
      const request = { ...davRequest("REPORT", 1, "c:calendar-query", query), maxBytes: LARGEST_LIST_BYTES };
      const resources = resourcesOf(await dav.call(url.href, request), url);
      if (resources.length > MOST_FETCHED) throw tooMany();
      for (const resource of resources) {
        const name = lastPartOf(resource.url);
        const text = contentOf(resource.properties.get("calendar-data"));
        // iCloud lists the calendar too.
        if (!text && isItself(resource.url)) continue;
        // Reading is work, between which the bridge has other things to do.
        await setImmediate();
        const object = text || !isName(name) ? { name, text } : await get(name);
        if (object) yield object;
      }
    },

    /** Gives the status, which may say that the condition failed or that the object is gone. */
    async change(name: string, text: string | null, condition: Record<string, string>): Promise<number> {
      const content = { "content-type": "text/calendar; charset=utf-8" };
      const accepts = "if-match" in condition ? [...GONE, 412] : [412];
      const request =
        text === null
          ? { method: "DELETE", headers: condition }
          : { method: "PUT", headers: { ...condition, ...content }, body: text };
      return (await dav.call(hrefOf(name), { ...request, accepts })).status;
    },
  };
}
