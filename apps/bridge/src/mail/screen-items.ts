// The pipeline for events and Drive's files: anyone can send an invitation. No such text reaches an agent but through this file.
import { toUtf8 } from "@agentmail/crypto";
import { isMediaType } from "@agentmail/protocol";
import type { MailAccount } from "../accounts/mail-account.ts";
import type { Bridge } from "../bridge.ts";
import { cut, fitting } from "../fit.ts";
import { Findings } from "../pipeline/findings.ts";
import { textOfAddress } from "../pipeline/guarded-text.ts";
import { cleanLine } from "../pipeline/invisible.ts";
import type { FileText } from "../pipeline/mail.ts";
import type { CalendarEvent } from "../providers/calendar-provider.ts";
import type { DriveFile } from "../providers/drive-provider.ts";
import { withheldFor } from "./screen.ts";

type Screener = Pick<Bridge, "guard" | "reader">;

/** In bytes of JSON, so that a row stays within a result. */
const ROOM = { line: 800, description: 6_000, attendees: 6_000, told: 12_000 };
/** What lies beyond is never shown, so it need not be read either. */
const READ_CHARACTERS = { line: 2_000, description: 100_000 };
const NO_TEXT: FileText = { text: "", hidden: "", warnings: [] };

const orNothing = (warnings: string[]) => (warnings.length > 0 ? [...new Set(warnings)] : undefined);

/** Cleans an item's lines, and then has the guard judge them all together. */
function screening({ guard }: Screener, { mask }: MailAccount, place: string) {
  const findings = new Findings();
  const seen: string[] = [];
  function line(text: string, forGuard = (clean: string) => clean): string {
    const clean = cleanLine(text.slice(0, READ_CHARACTERS.line), findings);
    seen.push(forGuard(clean));
    return cut(mask(clean), ROOM.line);
  }
  return {
    line,
    address: (text: string) => line(text, textOfAddress),
    async verdict({ text, hidden, warnings }: FileText, more: string[] = []) {
      const reasons = await guard.check([...seen, text, hidden, findings.hidden].join("\n"));
      if (reasons.length === 0) return { warnings: orNothing([...findings.warnings, ...warnings, ...more]) };
      return {
        withheld: true as const,
        warnings: [`${withheldFor(reasons)} Tell your user, who can read it in ${place}.`],
      };
    },
  };
}

function readDescription({ reader }: Screener, { text, isHtml }: CalendarEvent["description"]) {
  if (text === "") return NO_TEXT;
  const contentType = `text/${isHtml ? "html" : "plain"}; charset=utf-8`;
  return reader.text({
    name: "description",
    contentType,
    content: toUtf8(text.slice(0, READ_CHARACTERS.description)),
  });
}

/** `told` are those whom its deletion would reach. */
export async function screenEvent(
  bridge: Screener,
  account: MailAccount,
  event: CalendarEvent,
  told: string[] = [],
) {
  const { line, address, verdict } = screening(bridge, account, "the calendar");
  const read = await readDescription(bridge, event.description);
  const description = account.mask(read.text?.trim() ?? "");
  const attendees = fitting(event.attendees, ROOM.attendees).map((attendee) => ({
    ...attendee,
    address: address(attendee.address),
  }));
  const shown = {
    title: line(event.title),
    location: line(event.location) || undefined,
    description: cut(description, ROOM.description) || undefined,
    organizer: event.organizer === null ? undefined : address(event.organizer),
    attendees: attendees.length > 0 ? fitting(attendees, ROOM.attendees) : undefined,
  };
  const shownTold = fitting(fitting(told, ROOM.told).map(address), ROOM.told);
  const isCut =
    (shown.description ?? "") !== description || event.description.text.length > READ_CHARACTERS.description;
  const unlisted =
    told.length > 0
      ? told.length - shownTold.length
      : event.attendees.length - (shown.attendees?.length ?? 0);
  const judged = await verdict(read, [
    ...(isCut ? ["Only the start of the description is given."] : []),
    ...(unlisted > 0 ? [`${unlisted} more people are not listed.`] : []),
  ]);
  return judged.withheld
    ? { shown: { title: null, ...judged }, told: [] }
    : { shown: { ...shown, ...judged }, told: shownTold };
}

export async function screenDriveFile(
  bridge: Screener,
  account: MailAccount,
  file: DriveFile,
  read = NO_TEXT,
) {
  const { line, address, verdict } = screening(bridge, account, "Drive");
  const shown = {
    name: line(file.name),
    content_type: isMediaType(file.contentType) ? address(file.contentType) : null,
  };
  const judged = await verdict(read);
  return { ...(judged.withheld ? { name: null, content_type: null } : shown), ...judged };
}
