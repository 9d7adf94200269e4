// What a VEVENT says, apart from its times.

import { orElse } from "@agentmail/protocol";
import type { Attendance, CalendarEvent } from "../../calendar-provider.ts";
import { asText, type Component, type Property, parameterOf, textOf, valuesOf } from "./parse.ts";

export type Details = Omit<CalendarEvent, "ref" | "seriesRef" | "span">;

const ATTENDANCE = new Map<string, Attendance>([
  ["ACCEPTED", "accepted"],
  ["TENTATIVE", "tentative"],
  ["DECLINED", "declined"],
  ["DELEGATED", "declined"],
]);

/** Anything but a mailto stays as it is. */
export function withoutMailto(uri: string): string {
  if (!/^mailto:/i.test(uri)) return uri;
  const address = uri.slice("mailto:".length);
  return orElse(() => decodeURIComponent(address), address);
}

/** iCloud names its own users by a path, with the address beside it (RFC 7986, 6.2). */
function addressOf(person: Property): string {
  const uri = asText(valuesOf(person)[0]);
  return /^mailto:/i.test(uri) ? withoutMailto(uri) : parameterOf(person, "email") || uri;
}

/** `own` are the owner's addresses, in lower case. */
export function detailsOf(event: Component, own: string[]): Details {
  const isOwn = (address: string) => own.includes(address.toLowerCase());
  const says = (name: string, value: string) => textOf(event, name).toUpperCase() === value;
  const organizer = event.getAllProperties("organizer").map(addressOf)[0] || null;
  const attendees = event
    .getAllProperties("attendee")
    .filter(addressOf)
    .map((attendee) => ({
      address: addressOf(attendee),
      response: ATTENDANCE.get(parameterOf(attendee, "partstat").toUpperCase()) ?? "none",
    }));
  const answer = attendees.find(({ address }) => isOwn(address))?.response ?? "none";
  const isOrganizer = organizer === null || isOwn(organizer);
  return {
    title: textOf(event, "summary"),
    location: textOf(event, "location"),
    description: { text: textOf(event, "description"), isHtml: false },
    organizer,
    attendees,
    response: isOrganizer ? null : answer,
    isFree:
      says("transp", "TRANSPARENT") ||
      ["FREE", "WORKINGELSEWHERE"].some((mark) => says("x-microsoft-cdo-busystatus", mark)) ||
      (isOrganizer && answer === "declined"),
  };
}
