// What the owner is shown of an event, and its deletion once that is approved.
import { type BridgeAction, forbidden } from "@agentmail/protocol";
import { calendarOf, type MailAccount } from "../core/mail-account.ts";
import { spanInWords } from "../providers/calendar/times.ts";
import type { Removal } from "../providers/calendar-provider.ts";
import { itemGone } from "../store/items.ts";

const NO_SCHEDULING =
  "This calendar's server does not say that it sends invitations or cancellations, so these people may not be told.";

/** Empty where the people will be told. */
export const silenceOf = async (account: MailAccount, people: string[]) =>
  people.length > 0 && !(await calendarOf(account).provider.check()).sendsInvitations ? NO_SCHEDULING : "";

export const orNobody = (people: string[]) => (people.length > 0 ? people : ["Nobody"]);

export const ifAny = (label: string, value: string): BridgeAction["fields"] =>
  value ? [[label, [value]]] : [];

export function deletionOf(
  account: MailAccount,
  { event, told }: Removal,
  isSeries: boolean,
  silence: string,
): BridgeAction {
  const what = isSeries
    ? "every occurrence of this event"
    : event.seriesRef
      ? "this one occurrence"
      : "this event";
  return {
    title: `Delete ${what}?`,
    fields: [
      ["Calendar", [account.address]],
      ["Title", [event.title || "(no title)"]],
      [isSeries ? "First" : "When", [spanInWords(event.span, calendarOf(account).zone)]],
      ...ifAny("Organizer", event.organizer ?? ""),
      [event.response === null ? "Told of the cancellation" : "May be told that you decline", orNobody(told)],
      ...ifAny("Note", silence),
    ],
    text: null,
  };
}

export async function removalOf(account: MailAccount, ref: string, gone = itemGone("calendar")) {
  const { provider, zone } = calendarOf(account);
  const removal = await provider.removal(ref, zone);
  if (removal) return removal;
  throw gone;
}

/** An attendee's answer gives the event a new version and voids nothing; a change to what the owner was shown does. */
export async function deleteEvent(
  account: MailAccount,
  { ref, isSeries }: { ref: string; isSeries: boolean },
  approved: BridgeAction,
): Promise<void> {
  const removal = await removalOf(account, ref);
  const action = deletionOf(account, removal, isSeries, await silenceOf(account, removal.told));
  if (JSON.stringify(action) !== JSON.stringify(approved))
    throw forbidden("The event has changed since the request was made, so nothing was done.");
  await calendarOf(account).provider.remove(ref, removal.version);
}
