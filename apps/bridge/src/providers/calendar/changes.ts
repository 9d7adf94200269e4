// Making and deleting events, by the same rules for every provider: a lost answer is settled by looking.
import { createHash } from "node:crypto";
import type { CalendarEvent, Removal } from "../calendar-provider.ts";
import { hasFault, inDoubt, onFault, ProviderError, refused } from "../mail-provider.ts";

const eventMissing = () => new ProviderError("item_missing", "That event is no longer in the calendar.");

const eventChanged = () =>
  new ProviderError("changed", "That event has changed, so it was not deleted. Look at it again.");

/** It goes into paths and queries as it is. */
export function checkedKey(key: string): string {
  if (/^[0-9a-f]{32}$/.test(key)) return key;
  throw refused("The key of a new event must be 32 hex digits, in lower case.");
}

/** `send` gives the provider's answer, for `read`, or undefined if it says that the key is taken. */
export async function createOnce<Answer>(steps: {
  find(): Promise<CalendarEvent | undefined>;
  send(): Promise<Answer | undefined>;
  read(answer: Answer): CalendarEvent;
}): Promise<CalendarEvent> {
  const earlier = await steps.find();
  if (earlier) return earlier;
  const answer = await steps.send().catch(onFault("in_doubt", undefined));
  try {
    if (answer !== undefined) return steps.read(answer);
  } catch {
    // It was made, and is looked for.
  }
  // Not to find it proves nothing: the request may still be under way.
  const found = await steps.find().catch(() => undefined);
  if (found) return found;
  throw inDoubt(
    "The calendar gave no clear answer, so the event may have been made. Look before you repeat it.",
  );
}

/** `send` gives the status of the answer: 412 if the version did not match, or another refusal if the event is gone. */
export async function removeOnce<Found extends Pick<Removal, "version">>(
  version: string,
  find: () => Promise<Found | undefined>,
  send: (found: Found) => Promise<number>,
): Promise<void> {
  const found = await find();
  if (!found) throw eventMissing();
  if (found.version !== version) throw eventChanged();
  const status = await send(found).catch(async (error) => {
    if (!hasFault(error, "in_doubt") || (await find().catch(() => found))) throw error;
  });
  if (status === 412) throw eventChanged();
  if (status && status >= 400) throw eventMissing();
}

/** `parts` are an event, or a series and its exceptions. `own` are the owner's addresses. */
export function toldOf(parts: Pick<CalendarEvent, "organizer" | "attendees" | "response">[], own: string[]) {
  const everyone = parts.flatMap(({ organizer, attendees, response }) =>
    response === null ? attendees.map(({ address }) => address) : (organizer ?? []),
  );
  const told = new Set(everyone.map((address) => address.toLowerCase()));
  for (const address of own) told.delete(address.toLowerCase());
  return [...told].sort();
}

export const versionOf = (marks: unknown[]) =>
  createHash("sha256").update(marks.map(String).sort().join("\n")).digest("base64url");
