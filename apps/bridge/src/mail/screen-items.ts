// The pipeline for events and Drive's files: anyone can send an invitation. No such text reaches an agent but through this file.
import { toUtf8 } from "@agentmail/crypto";
import { isMediaType } from "@agentmail/protocol";
import type { FileText } from "@agentmail/reader";
import { Findings } from "@agentmail/reader/findings";
import { textOfAddress } from "@agentmail/reader/guarded-text";
import { cleanLine } from "@agentmail/reader/invisible";
import type { Bridge } from "../core/bridge.ts";
import type { MailAccount } from "../core/mail-account.ts";
import { cut, fitting } from "../platform/fit.ts";
import type { CalendarEvent } from "../providers/calendar-provider.ts";
import type { DriveFile } from "../providers/drive-provider.ts";
import { type WithheldItem, withholdItem } from "../store/withheld-items.ts";
import { doubtsAbout, withheldFor } from "./verdicts.ts";

type Screener = Pick<Bridge, "db" | "folder" | "clock" | "guard" | "reader">;

/** In bytes of JSON, so that a row stays within a result. */
const ROOM = { line: 800, description: 6_000, attendees: 6_000, told: 12_000 };
/** What lies beyond is never shown, so it need not be read either. */
const READ_CHARACTERS = { line: 2_000, description: 100_000 };
const NO_TEXT: FileText = { text: "", hidden: "", warnings: [] };

const orNothing = (warnings: string[]) => (warnings.length > 0 ? [...new Set(warnings)] : undefined);

/** Cleans an item's lines, and then has the guard judge them all together. */
function screening(
  { db, folder, clock, guard }: Screener,
  { id: account, mask }: MailAccount,
  kind: WithheldItem["kind"],
) {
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
      const [shown, unseen] = [[...seen, text].join("\n\n"), `${hidden}\n${findings.hidden}`.trim()];
      const { reasons, isOrder } = await guard.check(shown, unseen);
      const flagged =
        isOrder && withholdItem(db, { account, kind, reasons, at: clock(), text: `${shown}\n\n${unseen}` });
      if (flagged && !flagged.isReleased)
        return { withheld: true as const, warnings: [withheldFor(folder, flagged.id, reasons)] };
      return {
        warnings: orNothing([
          ...findings.warnings,
          ...warnings,
          ...(isOrder ? [] : doubtsAbout(reasons)),
          ...more,
        ]),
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
  const { line, address, verdict } = screening(bridge, account, "event");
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
  const { line, address, verdict } = screening(bridge, account, "Drive file");
  const shown = {
    name: line(file.name),
    content_type: isMediaType(file.contentType) ? address(file.contentType) : null,
  };
  const judged = await verdict(read);
  return { ...(judged.withheld ? { name: null, content_type: null } : shown), ...judged };
}
