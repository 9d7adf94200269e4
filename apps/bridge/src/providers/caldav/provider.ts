// One calendar on a CalDAV server. A ref is an object's name, and for an occurrence "/" and its key behind it.
import { gather, Unreadable } from "../calendar/agenda.ts";
import { checkedKey, createOnce, removeOnce, toldOf, versionOf } from "../calendar/changes.ts";
import type { CalendarEvent, CalendarProvider, NewEvent, Period } from "../calendar-provider.ts";
import { onFault } from "../mail-provider.ts";
import { collectionAt, isName, type StoredObject } from "./collection.ts";
import { type CaldavSettings, checkedUrl, davService } from "./dav.ts";
import { newBudget, type Spend } from "./ical/budget.ts";
import { type Details, detailsOf } from "./ical/details.ts";
import { type Component, parseCalendar } from "./ical/parse.ts";
import { isCancelled, type Series, seriesOf } from "./ical/series.ts";
import { newObject, withoutOccurrence } from "./ical/write.ts";

const REF = /^([^/]{1,1024})(?:\/(-?\d{1,15}))?$/;

const open = (text: string, zone: string, spend = newBudget()()) =>
  seriesOf(parseCalendar(text, spend), zone, spend);

function occurrencesOf(
  { name, text }: StoredObject,
  period: Period,
  zone: string,
  own: string[],
  spend: Spend,
) {
  if (!isName(name)) throw new Unreadable("its name on the server is not valid");
  const series = open(text, zone, spend);
  const details = new Map<Component, Details>();
  return series.within(period).map(({ key, event, span }): CalendarEvent => {
    const said = details.get(event) ?? detailsOf(event, own);
    details.set(event, said);
    return series.repeats
      ? { ref: `${name}/${key}`, seriesRef: name, span, ...said }
      : { ref: name, seriesRef: null, span, ...said };
  });
}

/** A single event, or what stands for a whole series. */
function wholeOf(series: Series) {
  const event = series.master ?? series.events.find((exception) => !isCancelled(exception));
  return event && { event, span: series.spanOf(event) };
}

export function caldavCalendar(
  settings: CaldavSettings,
  address: string,
  repair: string,
): CalendarProvider & { close(): void } {
  const dav = davService(settings, repair);
  const collection = collectionAt(dav, checkedUrl(settings.url));
  let known: string[] | undefined;

  /** The first is the organizer of a new event: a server invites only in the name of an address that it knows. */
  async function ownAddresses(): Promise<string[]> {
    known ??= await collection.userAddresses().catch(onFault<string[]>("refused", []));
    const [given = "", ...others] = [address, ...known].map((one) => one.toLowerCase());
    const organizer = others.includes(given) ? given : (others.find((one) => /^[^/:]+@/.test(one)) ?? given);
    return [organizer, given, ...others];
  }

  function read({ name, text }: StoredObject, key: number | undefined, zone: string, own: string[]) {
    const series = open(text, zone);
    const found = key === undefined ? wholeOf(series) : series.at(key);
    if (!found) return undefined;
    const event: CalendarEvent = {
      ref: key === undefined ? name : `${name}/${key}`,
      seriesRef: series.repeats ? name : null,
      span: found.span,
      ...detailsOf(found.event, own),
    };
    return { series, event, isCancelled: isCancelled(found.event) };
  }

  async function find(ref: string, zone: string) {
    const [, name = "", digits] = REF.exec(ref) ?? [];
    const object = isName(name) ? await collection.get(name) : undefined;
    if (!object) return undefined;
    const key = digits === undefined ? undefined : Number(digits);
    const own = await ownAddresses();
    const found = read(object, key, zone, own);
    if (!found || found.isCancelled) return undefined;
    // To leave out one occurrence changes the whole object, and a server may send that to everyone in it.
    const parts = found.series.events.map((event) => detailsOf(event, own));
    return {
      ...found,
      ...object,
      key,
      told: toldOf(parts, own),
      version: versionOf([object.etag ?? object.text]),
    };
  }

  async function findCreated({ zone }: NewEvent, key: string) {
    const object = await collection.get(`${checkedKey(key)}.ics`);
    return object && read(object, undefined, zone, await ownAddresses())?.event;
  }

  return {
    check: collection.check,
    async events(period, zone) {
      const own = await ownAddresses();
      const allowance = newBudget();
      const expand = (object: StoredObject) => occurrencesOf(object, period, zone, own, allowance());
      return gather(collection.around(period), expand, period, zone);
    },
    async create(event, key) {
      const own = await ownAddresses();
      const object = { name: `${key}.ics`, text: newObject(event, key, own[0] ?? address) };
      return createOnce({
        find: () => findCreated(event, key),
        async send() {
          const made = read(object, undefined, event.zone, own)?.event;
          return (await collection.change(object.name, object.text, { "if-none-match": "*" })) === 412
            ? undefined
            : made;
        },
        read: (made) => made,
      });
    },
    findCreated,
    async removal(ref, zone) {
      const found = await find(ref, zone);
      return found && { event: found.event, told: found.told, version: found.version };
    },
    remove: (ref, version) =>
      removeOnce(
        version,
        // No key depends on the zone.
        () => find(ref, "UTC"),
        async ({ name, text, key, etag, series, event }) => {
          // Some servers refuse a series without any occurrence.
          const isPart = key !== undefined && series.hasOtherThan(key);
          const rest = isPart ? withoutOccurrence(text, series, key, event.response === null) : null;
          return collection.change(name, rest, { "if-match": etag?.replace(/^W\//, "") ?? "*" });
        },
      ),
    close: dav.close,
  };
}
