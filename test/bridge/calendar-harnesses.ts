// Each kind of calendar, behind one face. A harness has `standIn`, for faults, `addUser` and `stop`. A user has:
//   address, provider     and, for CalDAV, the `settings` that reach it
//   seed(event)           puts a Seed in the calendar behind the provider's back, and gives its id
//   edit(id, change)      changes it in the same way
//   notices()             what has been sent, as sorted lines such as "invitation ann@example.com"
import { randomUUID } from "node:crypto";
import { caldavCalendar } from "../../apps/bridge/src/providers/caldav/provider.ts";
import { googleCalendar } from "../../apps/bridge/src/providers/google/calendar/provider.ts";
import { googleService } from "../../apps/bridge/src/providers/google/service.ts";
import { graphCalendar } from "../../apps/bridge/src/providers/graph/calendar/provider.ts";
import { graphService } from "../../apps/bridge/src/providers/graph/service.ts";
import { startRadicale } from "../support/radicale.ts";
import { caldavFrontPart } from "../support/stand-ins/caldav-front.ts";
import { DEFAULT_ZONE, isDate, occurrenceOf, type Seed, zoned } from "../support/stand-ins/calendar-store.ts";
import { startStandIn } from "../support/stand-ins/frame.ts";
import { CALENDAR_SCOPE, googleCalendarPart } from "../support/stand-ins/google-calendar.ts";
import { graphCalendarPart } from "../support/stand-ins/graph-calendar.ts";

const timing = { firstRetry: 5 };

const newAddress = () => `owner-${randomUUID().slice(0, 8)}@example.com`;
const linesOf = (notices) => notices.map(({ kind, to }) => `${kind} ${to}`).sort();

function standInHarness(standIn, providerFor) {
  return {
    standIn,
    async addUser({ address = newAddress(), zone = DEFAULT_ZONE } = {}) {
      const calendar = Object.assign(standIn.calendarOf(address), { zone });
      return {
        address,
        provider: providerFor(address),
        seed: async (event: Seed) => calendar.seed(event),
        edit: async (id, change) => calendar.edit(id, change),
        notices: () => linesOf(calendar.notices),
      };
    },
    stop: standIn.stop,
  };
}

/** `parts` are further parts of the same stand-in, such as its mail or its sign-in. */
export async function graphHarness(...parts) {
  const standIn = await startStandIn("microsoft", graphCalendarPart, ...parts);
  return standInHarness(standIn, (address) => {
    const credential = standIn.credential(address, ["Calendars.ReadWrite", "MailboxSettings.Read"]);
    return graphCalendar(graphService({ base: `${standIn.url}/v1.0`, credential, timing }), address);
  });
}

export async function googleHarness(...parts) {
  const standIn = await startStandIn("google", googleCalendarPart, ...parts);
  return standInHarness(standIn, (address) => {
    const credential = standIn.credential(address, [CALENDAR_SCOPE]);
    return googleCalendar(googleService({ base: standIn.url, credential, timing }), address);
  });
}

/** The lines of an object, with its frame around them. */
export const icalendar = (...lines) =>
  ["BEGIN:VCALENDAR", "VERSION:2.0", "PRODID:-//Tests//EN", ...lines.flat(), "END:VCALENDAR", ""].join(
    "\r\n",
  );

const digits = (time) => time.replace(/[-:]/g, "");

/** For two years from the seed's start. Radicale knows no zone that an object does not define. */
function vtimezoneOf({ zone, start }) {
  const first = zoned(start, zone).subtract({ years: 1 });
  const observance = (at, before) => [
    "BEGIN:STANDARD",
    `DTSTART:${digits(at.withTimeZone(before.offset).toPlainDateTime().toString())}`,
    `TZOFFSETFROM:${before.offset.replace(":", "")}`,
    `TZOFFSETTO:${at.offset.replace(":", "")}`,
    "END:STANDARD",
  ];
  const lines = observance(first, first);
  for (let before = first, count = 0; count < 6; count++) {
    const at = before.getTimeZoneTransition("next");
    if (!at) break;
    lines.push(...observance(at, before));
    before = at;
  }
  return ["BEGIN:VTIMEZONE", `TZID:${zone}`, ...lines, "END:VTIMEZONE"];
}

function icalendarOf(seed) {
  const { zone, repeat, skipped = [], exceptions = {} } = seed;
  const time = (name, value) =>
    isDate(value) ? `${name};VALUE=DATE:${digits(value)}` : `${name};TZID=${zone}:${digits(value)}00`;
  const text = (name, value) =>
    value && `${name}:${value.replace(/[\\;,]/g, "\\$&").replaceAll("\n", "\\n")}`;
  const until = (date) => (isDate(seed.start) ? date : zoned(`${date}T23:59`, zone).toInstant().toString());
  const vevent = (event, ...lines) =>
    [
      "BEGIN:VEVENT",
      `UID:${seed.id}`,
      "DTSTAMP:20260101T000000Z",
      time("DTSTART", event.start),
      time("DTEND", event.end),
      text("SUMMARY", event.title),
      text("LOCATION", event.location),
      text("DESCRIPTION", event.description),
      event.isFree && "TRANSP:TRANSPARENT",
      event.isCancelled && "STATUS:CANCELLED",
      event.attendees && `ORGANIZER:mailto:${event.organizer}`,
      ...Object.entries(event.attendees ?? {}).map(
        ([address, answer]) =>
          `ATTENDEE;PARTSTAT=${answer === "none" ? "NEEDS-ACTION" : answer.toUpperCase()}:mailto:${address}`,
      ),
      ...lines,
      "END:VEVENT",
    ].filter(Boolean);
  const rule = repeat && [
    `RRULE:FREQ=${repeat.every === "day" ? "DAILY" : "WEEKLY"}`,
    repeat.count && `COUNT=${repeat.count}`,
    repeat.until && `UNTIL=${digits(until(repeat.until))}`,
  ];
  return icalendar(
    vtimezoneOf(seed),
    seed.hasOnlyExceptions
      ? []
      : vevent(seed, rule?.filter(Boolean).join(";"), ...skipped.map((original) => time("EXDATE", original))),
    ...Object.keys(exceptions).map((original) =>
      vevent(occurrenceOf(seed, original), time("RECURRENCE-ID", original)),
    ),
  );
}

/** Real Radicale, which refuses a seed with `hasOnlyExceptions`. */
export async function caldavHarness() {
  const radicale = await startRadicale();
  const standIn = await startStandIn("google", caldavFrontPart(radicale.url));
  return {
    standIn,
    radicale,
    async addUser({ address = newAddress(), zone = DEFAULT_ZONE } = {}) {
      const account = radicale.addUser(address);
      const path = await account.addCalendar("Work", { zone });
      const settings = { url: standIn.url + path, user: address, password: account.password };
      const seeds = new Map();
      async function put(seed) {
        seeds.set(seed.id, seed);
        await account.request("PUT", `${path}${seed.id}.ics`, icalendarOf(seed));
        return seed.id;
      }
      return {
        address,
        settings,
        account,
        path,
        provider: caldavCalendar(settings, address, `agentmail bridge accounts add ${address}`),
        seed: (event: Seed) => put({ zone: DEFAULT_ZONE, organizer: address, ...event, id: randomUUID() }),
        edit: (id, change) => put({ ...seeds.get(id), ...change }),
        notices: () => linesOf(standIn.noticesOf(address)),
      };
    },
    async stop() {
      await standIn.stop();
      await radicale.stop();
    },
  };
}
