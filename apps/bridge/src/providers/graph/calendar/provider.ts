// A Microsoft account's default calendar.
import type { Calendar, Event, MailboxSettings } from "@microsoft/microsoft-graph-types";
import { gather, widened } from "../../calendar/agenda.ts";
import { checkedKey, createOnce, removeOnce, toldOf, versionOf } from "../../calendar/changes.ts";
import { knownZone, utcText } from "../../calendar/zones.ts";
import type { CalendarProvider, Removal } from "../../calendar-provider.ts";
import { refused } from "../../mail-provider.ts";
import type { ServiceRequest, WebService } from "../../web/service.ts";
import { getIfThere, graphPages } from "../service.ts";
import { EVENT_FIELDS, fromGraph, KEY_PROPERTY, peopleOf, toGraph } from "./events.ts";

type Query = ServiceRequest["query"];
type Series = Event & { "exceptionOccurrences@odata.nextLink"?: string };

const EVENTS = "/me/calendar/events";
/** Of 1,000 at most. Each comes with its body. */
const PAGE = 100;
const ID = /^[\w+/=-]{1,1024}$/;

const pathOf = (id: string) => `/me/events/${encodeURIComponent(id)}`;

export function graphCalendar(graph: WebService, address: string): CalendarProvider {
  async function* list(target: string, query?: Query): AsyncGenerator<Event> {
    for await (const page of graphPages<Event>(graph, target, { query })) yield* page.value;
  }

  const calendarId = async () =>
    (await graph.json<Calendar>("/me/calendar", { query: { $select: "id" } })).id;

  /** An id names an item anywhere in the mailbox. */
  async function isInCalendar(id: string): Promise<boolean> {
    const holder = await getIfThere<Calendar>(graph, `${pathOf(id)}/calendar`, { $select: "id" });
    return holder !== undefined && holder.id === (await calendarId());
  }

  async function exceptionsOf(id: string): Promise<Event[]> {
    const query = { $select: `${EVENT_FIELDS},exceptionOccurrences`, $expand: "exceptionOccurrences" };
    const series = await graph.json<Series>(pathOf(id), { query });
    const { exceptionOccurrences: exceptions, "exceptionOccurrences@odata.nextLink": link } = series;
    if (!exceptions)
      throw refused(
        "Microsoft did not list the exceptions of this series, so it is not known who would be told. Delete it in Outlook.",
      );
    if (link) for await (const exception of list(link)) exceptions.push(exception);
    return exceptions;
  }

  async function removal(ref: string): Promise<Removal | undefined> {
    const event = ID.test(ref)
      ? await getIfThere<Event>(graph, pathOf(ref), { $select: EVENT_FIELDS })
      : undefined;
    if (!event || event.isCancelled || !(await isInCalendar(event.seriesMasterId ?? ref))) return undefined;
    const parts = [event, ...(event.type === "seriesMaster" ? await exceptionsOf(ref) : [])];
    return {
      event: fromGraph(event),
      // The reference names only the organizer's cancellation. Exchange may also decline for an attendee.
      told: toldOf(
        parts.map((part) => peopleOf({ ...part, isOrganizer: event.isOrganizer })),
        [address],
      ),
      version: versionOf(parts.map(({ changeKey }) => changeKey)),
    };
  }

  async function findCreated(key: string) {
    const $filter = `singleValueExtendedProperties/Any(ep: ep/id eq '${KEY_PROPERTY}' and ep/value eq '${checkedKey(key)}')`;
    for await (const event of list(EVENTS, { $filter, $select: EVENT_FIELDS })) return fromGraph(event);
    return undefined;
  }

  return {
    async check() {
      const [{ timeZone }] = await Promise.all([
        graph.json<MailboxSettings>("/me/mailboxSettings"),
        calendarId(),
      ]);
      return { zone: knownZone(timeZone ?? "") ?? null, sendsInvitations: true };
    },
    events(period, zone) {
      const { from, to } = widened(period);
      const query = {
        startDateTime: utcText(from),
        endDateTime: utcText(to),
        $select: EVENT_FIELDS,
        $top: PAGE,
      };
      const read = (event: Event) => (event.isCancelled ? [] : [fromGraph(event)]);
      return gather(list("/me/calendar/calendarView", query), read, period, zone);
    },
    create: (event, key) =>
      createOnce({
        find: () => findCreated(key),
        send: () => graph.call(EVENTS, { method: "POST", json: toGraph(event, key) }),
        read: (answer) => fromGraph(graph.parse(answer)),
      }),
    findCreated: (_event, key) => findCreated(key),
    removal,
    // The reference has no If-Match for this call, so the version is compared just before it.
    remove: (ref, version) =>
      removeOnce(
        version,
        () => removal(ref),
        async () => (await graph.call(pathOf(ref), { method: "DELETE", accepts: [404] })).status,
      ),
  };
}
