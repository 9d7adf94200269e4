// Gathers the events of a period, by the same rules for every provider.
import { DAY } from "@agentmail/protocol";
import {
  type Agenda,
  type CalendarEvent,
  MOST_EVENTS,
  type Period,
  type Span,
} from "../calendar-provider.ts";
import { ProviderError, refused } from "../mail-provider.ts";
import { clockOf, type ZoneClock } from "./zones.ts";

/** An event whose times cannot be worked out. Its message says why, and quotes nothing. */
export class Unreadable extends ProviderError {
  constructor(cause: string) {
    super("refused", `An event cannot be read: ${cause}. Open it in the calendar's own app.`);
  }
}

/** A provider puts whole days in a zone of its own choice, which may be 26 hours from the one that is asked for. */
export const widened = ({ from, to }: Period): Period => ({ from: from - 2 * DAY, to: to + 2 * DAY });

export const tooMany = () => refused(`There are more than ${MOST_EVENTS} events. Ask for a shorter period.`);

/** Of a widened period. */
export const MOST_FETCHED = 4 * MOST_EVENTS;

export function checkedSpan(span: Span): Span {
  const [start, end] = span.allDay ? [Date.parse(span.start), Date.parse(span.end)] : [span.start, span.end];
  if (!(start <= end)) throw new Unreadable("its times are missing, or it ends before it starts");
  return span;
}

export function overlaps(span: Span, { from, to }: Period, clock: ZoneClock): boolean {
  const start = span.allDay ? clock(Date.parse(span.start)) : span.start;
  if (start >= to) return false;
  return start >= from || (span.allDay ? clock(Date.parse(span.end)) : span.end) > from;
}

/** `read` gives an item's occurrences, or throws Unreadable. */
export async function gather<Item>(
  items: AsyncIterable<Item>,
  read: (item: Item) => CalendarEvent[],
  period: Period,
  zone: string,
): Promise<Agenda> {
  const clock = clockOf(zone);
  // By ref, because pages repeat an item when the calendar changes between them.
  const events = new Map<string, CalendarEvent>();
  let unreadable = 0;
  let fetched = 0;
  for await (const item of items) {
    try {
      for (const event of read(item)) if (overlaps(event.span, period, clock)) events.set(event.ref, event);
    } catch (error) {
      if (!(error instanceof Unreadable)) throw error;
      unreadable++;
    }
    if (events.size > MOST_EVENTS || ++fetched > MOST_FETCHED) throw tooMany();
  }
  return { events: [...events.values()], unreadable };
}
