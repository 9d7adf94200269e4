import { refuse } from "@agentmail/keystore/refuse";
import { quote } from "@agentmail/protocol";

/** Intl also takes offsets and old abbreviations, which know nothing of summer time or mean several zones. */
function ianaZone(name: string | undefined): string | undefined {
  if (!name || !/^(UTC|[a-z]+(\/[\w+-]+){1,2})$/i.test(name)) return undefined;
  try {
    const { timeZone } = new Intl.DateTimeFormat("en", { timeZone: name }).resolvedOptions();
    // It gives some zones their former names.
    return timeZone.toLowerCase() === name.toLowerCase() ? timeZone : name;
  } catch {
    return undefined;
  }
}

export function parseZone(text: string): string {
  const zone = ianaZone(text.trim());
  if (zone) return zone;
  throw refuse(`--zone must be an IANA zone, such as Europe/Rome or UTC, but it is ${quote(text)}.`);
}

export function machineZone(): string {
  const zone = ianaZone(new Intl.DateTimeFormat().resolvedOptions().timeZone);
  if (zone) return zone;
  throw refuse(
    "Neither the calendar nor this machine names a zone. Give one with --zone, such as Europe/Rome.",
  );
}
