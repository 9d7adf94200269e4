// A Google account's primary calendar, with no scope but calendar.events.
import { gather, widened } from "../../calendar/agenda.ts";
import { checkedKey, createOnce, removeOnce, toldOf, versionOf } from "../../calendar/changes.ts";
import { knownZone, utcText } from "../../calendar/zones.ts";
import type { CalendarProvider, NewEvent } from "../../calendar-provider.ts";
import { refused } from "../../mail-provider.ts";
import type { ServiceRequest, WebService } from "../../web/service.ts";
import { googlePages } from "../service.ts";
import { fromGoogle, type GoogleEvent, peopleOf, toGoogle } from "./events.ts";

interface EventPage {
  items?: GoogleEvent[];
  timeZone?: string;
  nextPageToken?: string;
}

const EVENTS = "/calendar/v3/calendars/primary/events";
const PAGE = 250;
const ID = /^[\w-]{1,1100}$/;
const GONE = [404, 410];
/** Without it, Google tells nobody. */
const TELL_ALL = { sendUpdates: "all" };

const isLive = ({ status }: GoogleEvent) => status !== "cancelled";

export function googleCalendar(google: WebService, address: string): CalendarProvider {
  async function* list(query: ServiceRequest["query"]): AsyncGenerator<GoogleEvent> {
    for await (const page of googlePages<EventPage>(google, EVENTS, { ...query, maxResults: PAGE }))
      yield* page.items ?? [];
  }

  /** A deleted event is still given, as cancelled. */
  async function get(id: string): Promise<GoogleEvent | undefined> {
    if (!ID.test(id)) return undefined;
    const answer = await google.call(`${EVENTS}/${id}`, { accepts: GONE });
    return GONE.includes(answer.status) ? undefined : google.parse<GoogleEvent>(answer);
  }

  async function find(ref: string) {
    const event = await get(ref);
    if (!event || !isLive(event)) return undefined;
    const parts = [event];
    if (event.recurrence)
      for await (const other of list({ iCalUID: event.iCalUID }))
        if (other.recurringEventId === ref) parts.push(other);
    return { event, parts: parts.filter(isLive), version: versionOf(parts.map(({ etag }) => etag)) };
  }

  async function findCreated(event: NewEvent, key: string) {
    const made = await get(checkedKey(key));
    // Of one that has been deleted since, only the id is sure to be left.
    return made && fromGoogle(isLive(made) ? made : toGoogle(event, key));
  }

  return {
    async check() {
      // The scope does not reach the calendar's own entry, but every list names its zone.
      const { timeZone } = await google.json<EventPage>(EVENTS, { query: { maxResults: 1 } });
      return { zone: knownZone(timeZone ?? "") ?? null, sendsInvitations: true };
    },
    events(period, zone) {
      const { from, to } = widened(period);
      const items = list({ singleEvents: true, timeMin: utcText(from), timeMax: utcText(to) });
      return gather(items, (event) => (isLive(event) ? [fromGoogle(event)] : []), period, zone);
    },
    create: (event, key) =>
      createOnce({
        find: () => findCreated(event, key),
        async send() {
          const json = toGoogle(event, key);
          const answer = await google.call(EVENTS, { method: "POST", query: TELL_ALL, json, accepts: [409] });
          return answer.status === 409 ? undefined : answer;
        },
        read: (answer) => fromGoogle(google.parse(answer)),
      }),
    findCreated,
    async removal(ref) {
      const found = await find(ref);
      if (!found) return undefined;
      const { parts, version } = found;
      const event = fromGoogle(found.event);
      if (event.response === null && parts.some(({ attendeesOmitted }) => attendeesOmitted))
        throw refused(
          "Google did not list every guest, so it is not known who would be told. Delete it in Google Calendar.",
        );
      return { event, told: toldOf(parts.map(peopleOf), [address]), version };
    },
    remove: (ref, version) =>
      removeOnce(
        version,
        () => find(ref),
        async ({ event: { etag } }) => {
          const headers: ServiceRequest["headers"] = etag ? { "if-match": etag } : {};
          const request = { method: "DELETE", query: TELL_ALL, headers, accepts: [...GONE, 412] };
          return (await google.call(`${EVENTS}/${ref}`, request)).status;
        },
      ),
  };
}
