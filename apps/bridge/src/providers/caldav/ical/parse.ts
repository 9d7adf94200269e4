// iCalendar's syntax, through ical.js. Its own times are never used: they resolve zones and rules without a bound.
import ICAL from "ical.js";
import { Unreadable } from "../../calendar/agenda.ts";
import type { Spend } from "./budget.ts";

export type Component = InstanceType<typeof ICAL.Component>;
export type Property = InstanceType<typeof ICAL.Property>;

export const LARGEST_OBJECT = 4 * 1024 * 1024;

/** For each parameter, ical.js may search the rest of the line. */
const SEARCHED_PER_STEP = 20_000;

/** Some programs write these for an event that does not repeat. */
const EMPTY_PROPERTY = /^(?:RRULE|EXRULE|RDATE|EXDATE):[ \t]*\r?\n(?![ \t])/gim;

export function parseCalendar(text: string, spend: Spend): Component {
  if (text.length > LARGEST_OBJECT) throw new Unreadable("it is too large");
  for (const line of text.replace(/\r?\n[ \t]/g, "").split("\n"))
    spend((line.split(";").length * line.length) / SEARCHED_PER_STEP);
  try {
    const calendar = new ICAL.Component(ICAL.parse(text.replace(EMPTY_PROPERTY, "")));
    if (calendar.name === "vcalendar") return calendar;
  } catch {
    // Its message would quote the event.
  }
  throw new Unreadable("it is not valid iCalendar");
}

/** As jCal has them (RFC 7265). */
export const valuesOf = (property: Property | null): unknown[] => property?.toJSON().slice(3) ?? [];

/** VALUE= can give any property a value of any type. */
export const asText = (value: unknown) => (typeof value === "string" ? value : "");

export const textOf = (component: Component, name: string) =>
  asText(valuesOf(component.getFirstProperty(name))[0]);

export const parameterOf = (property: Property, name: string) => asText(property.getParameter(name));

export interface WrittenTime {
  wall: number;
  isDate: boolean;
  isUtc: boolean;
}

/** A date without VALUE=DATE comes from ical.js as "2027-03-01T::". */
const TIME = /^(\d{4}-\d\d-\d\d)(?:T(\d\d:\d\d:\d\d)(Z?)|T::)?$/;

export function timeOf(value: unknown): WrittenTime {
  const [, date, time, utc] = TIME.exec(asText(value)) ?? [];
  const wall = Date.parse(`${date}T${time ?? "00:00:00"}Z`);
  // Date takes 30 February for a day in March.
  if (Number.isNaN(wall) || !new Date(wall).toISOString().startsWith(`${date}`))
    throw new Unreadable("one of its times is missing or not valid");
  return { wall, isDate: time === undefined, isUtc: utc === "Z" };
}
