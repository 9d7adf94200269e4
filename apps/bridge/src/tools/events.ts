// The calendar's gated tools.

import { previewBody } from "@agentmail/mailbox";
import { deletionOf, ifAny, orNobody, removalOf, silenceOf } from "../actions/events.ts";
import { calendarOf, type MailAccount } from "../core/mail-account.ts";
import { screenEvent } from "../mail/screen-items.ts";
import { parseRecipients, withoutRepeats } from "../platform/addresses.ts";
import { invalid, parseSpan, spanFields, spanInWords } from "../providers/calendar/times.ts";
import type { Span } from "../providers/calendar-provider.ts";
import { zoneFor } from "./calendar.ts";
import { accountFor, type Handler, itemFor, propose } from "./call.ts";

const timeFields = (span: Span, zone: string) => ({
  when: spanInWords(span, zone),
  zone,
  ...spanFields(span),
});

/** iCalendar has no way to write a control character, so one would not arrive as it was approved. */
function plainText(account: MailAccount, field: string, text = ""): string {
  const restored = account.restore(text).replace(/\r\n?/g, "\n");
  if (!/(?![\n\t])\p{Cc}/u.test(restored)) return restored;
  throw invalid(field, "holds a control character. Remove it.");
}

export const proposeCreateEvent: Handler<"create_event"> = async (call, args) => {
  const account = accountFor(call, "calendar", args.account_id);
  const { zone: home } = calendarOf(account);
  const zone = zoneFor(account, args.zone);
  const span = parseSpan(args, zone);
  const named = parseRecipients("attendees", args.attendees ?? [], account.restore);
  const event = {
    ...{ span, zone, title: plainText(account, "title", args.title) },
    location: plainText(account, "location", args.location),
    description: plainText(account, "description", args.description),
    // The organizer needs no invitation.
    attendees: withoutRepeats({ to: [account.address], cc: named, bcc: [] }).cc,
  };
  const silence = await silenceOf(account, event.attendees);
  const { body: description, truncated } = previewBody(args.description ?? "");
  return propose(call, "create_event", {
    account,
    action: {
      title:
        event.attendees.length > 0 ? "Create this event, and send its invitations?" : "Create this event?",
      fields: [
        ["Calendar", [account.address]],
        ["Title", [event.title]],
        ["When", [...new Set([spanInWords(span, zone), spanInWords(span, home)])]],
        ...ifAny("Where", event.location),
        ["Invited", orNobody(event.attendees)],
        ...ifAny("Note", silence),
      ],
      text: event.description || null,
    },
    plan: { kind: "create_event", event },
    preview: {
      ...{ action: "Create an event", title: args.title, ...timeFields(span, zone) },
      location: args.location ?? "",
      description,
      truncated,
      invited: event.attendees.map(account.mask),
      warnings: silence ? [silence] : undefined,
    },
  });
};

const noSeries = () =>
  invalid(
    "series",
    "cannot be used: the calendar has only single occurrences of this event. Delete each by its id.",
  );

export const proposeDeleteEvent: Handler<"delete_event"> = async (call, args) => {
  const { account, ref: own } = itemFor(call, "calendar", args.event_id, args.account_id);
  const occurrence = await removalOf(account, own);
  // An event keeps its ref when it is made to repeat, and the ref then names every occurrence.
  if (occurrence.event.seriesRef === own && !args.series)
    throw invalid(
      "event_id",
      'names an event that has become a series. Take one occurrence\'s id from list_events, or set "series".',
    );
  const series = args.series ? occurrence.event.seriesRef : null;
  const removal = series ? await removalOf(account, series, noSeries()) : occurrence;
  const isSeries = series !== null;
  const silence = await silenceOf(account, removal.told);
  const action = deletionOf(account, removal, isSeries, silence);
  const { shown, told } = await screenEvent(call.bridge, account, removal.event, removal.told);
  const { title, withheld, warnings } = shown;
  return propose(call, "delete_event", {
    account,
    action,
    plan: { kind: "delete_event", ref: series ?? own, isSeries, told: removal.told },
    preview: {
      action: action.title.slice(0, -1),
      title,
      ...timeFields(removal.event.span, calendarOf(account).zone),
      told,
      withheld,
      warnings: silence ? [...(warnings ?? []), silence] : warnings,
    },
  });
};
