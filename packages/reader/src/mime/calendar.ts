// The gist of an invitation (RFC 5545). Times stay as written, with their zone.
import { DAY } from "@agentmail/protocol";

const LABELS = new Map(
  Object.entries({
    SUMMARY: "Event",
    "RECURRENCE-ID": "Only the occurrence that was planned for",
    DTSTART: "Starts",
    DTEND: "Ends",
    DURATION: "Lasts",
    RRULE: "Repeats",
    EXDATE: "Left out",
    RDATE: "Also on",
    LOCATION: "Place",
    ORGANIZER: "Organizer",
    ATTENDEE: "Attendee",
    STATUS: "Status",
    URL: "Link",
    DESCRIPTION: "Description",
    COMMENT: "Comment",
  }),
);
const PROPERTY = /^([a-z-]+)((?:"[^"]*"|[^:"]){0,2000}):(.*)/i;

const TIMES = /^(?:DT|RECURRENCE-ID|EXDATE|RDATE)/;
const DATE = /^\d{8}$/;

const readableTimes = (value: string) =>
  value
    .replace(/(\d{4})(\d\d)(\d\d)(?:T(\d\d)(\d\d)\d\d(Z?))?/g, (_, year, month, day, hour, minute, utc) =>
      [`${year}-${month}-${day}`, hour && `${hour}:${minute}`, utc && "UTC"].filter(Boolean).join(" "),
    )
    .replaceAll(",", ", ");

/** The end of an all-day event is written as the day after its last. */
function dayBefore(date: string): string {
  const time = Date.parse(readableTimes(date)) - DAY;
  return Number.isNaN(time) ? date : new Date(time).toISOString().slice(0, 10);
}

function describe(name: string, parameters: string, value: string): string {
  const parameter = (key: string) => new RegExp(`;${key}="?([^;"]+)`, "i").exec(parameters)?.[1];
  if (name === "DTEND" && DATE.test(value)) return `Last day: ${dayBefore(value)}`;
  const readable = TIMES.test(name)
    ? readableTimes(value)
    : value
        .replace(/^mailto:/i, "")
        .replace(/\\(.)/g, (_, escaped: string) => (/n/i.test(escaped) ? "\n" : escaped));
  const notes = [
    name === "DTSTART" && DATE.test(value) && "all day",
    parameter("RANGE") && "and all later ones",
    ...[parameter("TZID"), parameter("CN"), parameter("PARTSTAT")?.toLowerCase()],
    // Google puts an attendee's answer here.
    parameter("X-RESPONSE-COMMENT"),
  ].filter(Boolean);
  return `${LABELS.get(name)}: ${readable}${notes.length > 0 ? ` (${notes.join(", ")})` : ""}`;
}

export function calendarToText(calendar: string): string {
  const lines: string[] = [];
  const open: string[] = [];
  for (const line of calendar.replace(/\r?\n[ \t]/g, "").split(/\r?\n/)) {
    const [, anyCase = "", parameters = "", value = ""] = PROPERTY.exec(line) ?? [];
    const name = anyCase.toUpperCase();
    if (name === "BEGIN") open.push(value.trim().toUpperCase());
    else if (name === "END" && open.pop() === "VEVENT") lines.push("");
    else if (name === "METHOD") lines.push(`Calendar: ${value.toLowerCase()}`);
    else if (LABELS.has(name) && value && open.at(-1) === "VEVENT")
      lines.push(describe(name, parameters, value.trim()));
  }
  return lines.length > 0 ? lines.join("\n") : calendar;
}
