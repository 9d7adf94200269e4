// Zones by name, and times on their clocks. A "wall time" is what a clock shows, in milliseconds as if it were UTC.

import { orElse } from "@agentmail/protocol";
import cldr from "cldr-core/supplemental/windowsZones.json" with { type: "json" };
import { Temporal } from "temporal-polyfill";

/** Gives the instant at which a zone's clocks show a wall time. */
export type ZoneClock = (wall: number) => number;

const MAPPINGS = cldr.supplemental.windowsZones.mapTimezones.map(({ mapZone }) => mapZone);
const WORLD = "001";
const IANA_BY_WINDOWS = new Map(
  MAPPINGS.filter(({ _territory }) => _territory === WORLD).map(({ _other, _type }) => [
    _other.toLowerCase(),
    _type,
  ]),
);
const WINDOWS_BY_IANA = new Map(
  MAPPINGS.flatMap(({ _other, _type }) => _type.split(" ").map((zone) => [zone, _other] as const)),
);

function spelled(name: string): string | undefined {
  if (!/^[a-z][\w+/-]{0,63}$/i.test(name)) return undefined;
  return orElse(() => new Temporal.ZonedDateTime(0n, name).timeZoneId, undefined);
}

/** From an IANA name, a Windows name, or an IANA name behind a prefix, as in "/mozilla.org/20050126_1/Europe/Rome". */
export function knownZone(name: string): string | undefined {
  const parts = name.trim().split("/");
  const tail = (count: number) => spelled(parts.slice(-count).join("/"));
  return tail(3) ?? tail(2) ?? tail(1) ?? IANA_BY_WINDOWS.get(name.trim().toLowerCase());
}

export function windowsName(zone: string): string | undefined {
  if (zone === "UTC") return zone;
  // CLDR keeps a zone's first name, such as Asia/Calcutta, and so does Intl.
  const { timeZone } = new Intl.DateTimeFormat("en", { timeZone: zone }).resolvedOptions();
  return WINDOWS_BY_IANA.get(zone) ?? WINDOWS_BY_IANA.get(timeZone);
}

/** A time that comes twice is the first, and one that is skipped has the offset from before (RFC 5545, 3.3.5). */
export const clockOf =
  (zone: string): ZoneClock =>
  (wall) =>
    Temporal.PlainDateTime.from(new Date(wall).toISOString().slice(0, -1)).toZonedDateTime(zone)
      .epochMilliseconds;

export const dateOf = (wall: number) => new Date(wall).toISOString().slice(0, 10);

/** In whole seconds, with a Z. */
export const utcText = (instant: number) => new Date(instant).toISOString().replace(/\.\d+Z$/, "Z");
