// A calendar object, which anyone can write by sending an invitation.
import assert from "node:assert/strict";
import { newBudget } from "../../../apps/bridge/src/providers/caldav/ical/budget.ts";
import { detailsOf } from "../../../apps/bridge/src/providers/caldav/ical/details.ts";
import { parseCalendar } from "../../../apps/bridge/src/providers/caldav/ical/parse.ts";
import { seriesOf } from "../../../apps/bridge/src/providers/caldav/ical/series.ts";
import { withoutOccurrence } from "../../../apps/bridge/src/providers/caldav/ical/write.ts";
import { Unreadable } from "../../../apps/bridge/src/providers/calendar/agenda.ts";
import { calendarToText } from "../../../packages/reader/src/mime/calendar.ts";
import { grammar } from "../grammar.ts";
import { asBytes, mutate } from "../mutate.ts";
import type { Target } from "../target.ts";

const MARCH = { from: Date.parse("2027-03-01"), to: Date.parse("2027-04-01") };

const expand = grammar({
  calendar:
    "BEGIN:VCALENDAR\nVERSION:2.0\n$zoneBEGIN:VEVENT\nUID:a\nDTSTART$stamp\n$line*END:VEVENT\n$exceptionEND:VCALENDAR\n",
  zone: "BEGIN:VTIMEZONE\nTZID:Own\n$observance$observanceEND:VTIMEZONE\n",
  observance:
    "BEGIN:STANDARD\nDTSTART:$dayT020000\nTZOFFSETFROM:$offset\nTZOFFSETTO:$offset\n$changeEND:STANDARD\n",
  change: "|RRULE:FREQ=YEARLY;BYMONTH=3;BYDAY=-1SU\n|RRULE:$rule\n|RDATE:$dayT020000\n",
  offset: "+0100|-0800|+1400|-195959",
  exception: "||BEGIN:VEVENT\nUID:a\nRECURRENCE-ID$stamp\n$line*END:VEVENT\n",
  day: "20270301|20270301|20270328|20270302|19700101|16010101|00000101|99991231",
  stamp: ":$dayT090000Z|:$dayT023000|;VALUE=DATE:$day|;TZID=$tzid:$dayT023000",
  tzid: "Europe/Rome|Own|Own|W. Europe Standard Time|/x/America/New_York|+01:00",
  rule: "FREQ=$frequency$by*",
  frequency: "DAILY|WEEKLY|MONTHLY|YEARLY|HOURLY|SECONDLY",
  by: ";INTERVAL=$number|;COUNT=$number|;UNTIL=$day|;BYDAY=MO,-1FR|;BYMONTHDAY=$number|;BYMONTH=3|;BYSETPOS=-1,$number|;BYWEEKNO=$number|;BYYEARDAY=$number|;BYHOUR=1,$number|;BYSECOND=60|;WKST=SU",
  type: "TEXT|DATE|DATE-TIME|PERIOD|RECUR|DURATION|BINARY|INTEGER|UTC-OFFSET|BOOLEAN",
  line: [
    ..."RRULE:$rule|RRULE:$rule|DTEND$stamp|EXDATE$stamp|RDATE$stamp|DURATION:P$numberDT$numberH|SEQUENCE:$number".split(
      "|",
    ),
    "RDATE;VALUE=PERIOD:$dayT090000Z/PT$numberH",
    'ATTENDEE;PARTSTAT=DECLINED;CN="A, B":mailto:me%$number@example.com',
    "ORGANIZER;EMAIL=me@example.com:/principal/",
    "SUMMARY:Lunch\\, then\\n a walk",
    "$property;VALUE=$type:$day",
    "BEGIN:VALARM\nTRIGGER:-PT5M\nEND:VALARM",
  ].map((line) => `${line}\n`),
  property: "SUMMARY|RRULE|RDATE|EXDATE|DURATION|ATTENDEE|SEQUENCE|DTSTAMP|STATUS",
});

export const targets: Record<string, Target> = {
  icalendar: {
    make: (dice) => asBytes(mutate(dice, expand(dice, "$calendar"))).toString(),
    run(text: string) {
      calendarToText(text);
      const spend = newBudget()();
      const series = seriesOf(parseCalendar(text, spend), "Europe/Rome", spend);
      const found = series.within(MARCH);
      for (const { span } of found)
        assert(new Date(span.start) <= new Date(span.end), "an event has its times");
      for (const { event, key } of found.slice(0, 1)) {
        detailsOf(event, ["me@example.com"]);
        if (series.hasOtherThan(key)) withoutOccurrence(text, series, key, true);
      }
    },
    refuses: (error) => error instanceof Unreadable,
  },
};
