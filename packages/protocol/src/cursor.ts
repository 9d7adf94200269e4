import * as z from "zod";
import { advising, fieldError, MailError } from "./errors.ts";
import { quote } from "./text.ts";
import { nearestStorableTime } from "./time.ts";

/** Where a list continues: before a mailbox's delivery number, or before a time. */
export type Position = { seq: number } | { time: number };

const CURSOR = /^c1_([1-9a-z][0-9a-z]{0,9})$/;
/** Where a mailbox that has never had mail stands. */
const START = formatCursor(0);
const rfc3339 = z.iso.datetime({ offset: true });

export function formatCursor(seq: number): string {
  return `c1_${seq.toString(36)}`;
}

export function parseAfter(text: string | undefined): number | undefined {
  if (text === undefined) return undefined;
  if (text.trim() === START) return 0;
  const digits = CURSOR.exec(text.trim())?.[1];
  if (digits) return Number.parseInt(digits, 36);
  throw fieldError(
    "after",
    `"after" is ${quote(text)}, which is not a cursor. Pass the last wait's cursor unchanged, or leave it out.`,
  );
}

export function parseBefore(text: string | undefined): Position | undefined {
  if (text === undefined) return undefined;
  const digits = CURSOR.exec(text.trim())?.[1];
  if (digits) return { seq: Number.parseInt(digits, 36) };

  // RFC 3339 §5.6 allows lower case, and a space in place of the T.
  const time = text.trim().toUpperCase().replace(" ", "T");
  if (rfc3339.safeParse(time).success) return { time: nearestStorableTime(Date.parse(time)) };
  throw new MailError(
    "VALIDATION_ERROR",
    advising(`"before" is ${quote(text)}, which is neither a cursor nor a time.`, {
      agent: "Pass a result's next_before unchanged, or a time with its zone such as 2030-01-31T09:00:00Z.",
      person: "Load the list again.",
    }),
  );
}
