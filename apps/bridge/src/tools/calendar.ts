// The calendar's tools that only read.
import { countFitting, jsonBytes, noticeFor } from "@agentmail/mailbox";
import { formatTime, MINUTE, quote } from "@agentmail/protocol";
import { calendarOf, type MailAccount } from "../core/mail-account.ts";
import { screenEvent } from "../mail/screen-items.ts";
import {
  busyTimes,
  freeTimes,
  nextQuarter,
  parseHours,
  takesTime,
} from "../providers/calendar/free-slots.ts";
import { instantOf, invalid, localTime, parsePeriod, spanFields } from "../providers/calendar/times.ts";
import { knownZone } from "../providers/calendar/zones.ts";
import type { Agenda } from "../providers/calendar-provider.ts";
import { accountFor, type Handler, withIds } from "./call.ts";
import { continuing, parseCursor } from "./cursor.ts";

export function zoneFor(account: MailAccount, named: string | undefined): string {
  const { zone } = calendarOf(account);
  if (named === undefined) return zone;
  const known = knownZone(named);
  if (known) return known;
  throw invalid(
    "zone",
    `is ${quote(named)}, which is no time zone. Name one such as Europe/Rome, or leave it out for ${zone}.`,
  );
}

const warningsOf = ({ unreadable }: Agenda) =>
  unreadable > 0
    ? [
        `The times of ${unreadable} of the calendar's events cannot be worked out, so time that looks free may not be. Tell your user (write to human).`,
      ]
    : undefined;

export const listEvents: Handler<"list_events"> = async (call, args) => {
  const account = accountFor(call, "calendar", args.account_id);
  const { provider, zone: home } = calendarOf(account);
  const zone = zoneFor(account, args.zone);
  // The cursor keeps the first page's "now", or an event that ended meanwhile would shift the rest.
  const { until: now = call.bridge.clock(), skip } = parseCursor(args.before);
  const agenda = await provider.events(parsePeriod(args, zone, { now, days: 7 }), home);
  const rest = agenda.events
    .map((event) => ({ ...event, at: instantOf(event.span.start, home) }))
    .sort((one, other) => one.at - other.at || (one.ref < other.ref ? -1 : 1))
    .slice(skip);
  const rows = [];
  for (const event of withIds(call, account, "calendar", rest.slice(0, args.limit))) {
    const { id, span, seriesRef, response } = event;
    rows.push({
      ...{ id, ...spanFields(span) },
      ...(!span.allDay && { local_start: localTime(span.start, zone), local_end: localTime(span.end, zone) }),
      ...{ recurring: seriesRef !== null, busy: takesTime(event), response },
      ...(await screenEvent(call.bridge, account, event)).shown,
      trust: "external" as const,
    });
  }
  const events = rows.slice(0, countFitting(rows, jsonBytes));
  return {
    zone,
    events,
    ...continuing(events.length < rest.length, { until: now, skip: skip + events.length }),
    warnings: warningsOf(agenda),
    notice: noticeFor(events),
  };
};

export const findFreeSlots: Handler<"find_free_slots"> = async (call, args) => {
  const account = accountFor(call, "calendar", args.account_id);
  const { provider, zone: home } = calendarOf(account);
  const zone = zoneFor(account, args.zone);
  const hours = { zone, ...parseHours(args), weekends: args.weekends };
  const length = args.duration_minutes * MINUTE;
  if (args.duration_minutes > hours.end - hours.start)
    throw invalid("duration_minutes", "is longer than the working hours. Shorten it, or widen them.");
  const { until: now = call.bridge.clock(), skip } = parseCursor(args.before);
  const earliest = nextQuarter(now + args.notice_minutes * MINUTE);
  const asked = parsePeriod(args, zone, { now: args.to === undefined ? earliest : now, days: 14 });
  const period = { from: Math.max(asked.from, earliest), to: asked.to };
  const agenda =
    period.from < period.to ? await provider.events(period, home) : { events: [], unreadable: 0 };
  const rest = freeTimes(busyTimes(agenda.events, home), period, hours, length).slice(skip);
  const slots = rest.slice(0, args.limit).map(({ start, end }) => ({
    ...{ start: formatTime(start), end: formatTime(start + length), free_until: formatTime(end) },
    local_start: localTime(start, zone),
    local_end: localTime(start + length, zone),
    local_free_until: localTime(end, zone),
  }));
  return {
    zone,
    slots,
    ...continuing(slots.length < rest.length, { until: now, skip: skip + slots.length }),
    warnings: warningsOf(agenda),
  };
};
