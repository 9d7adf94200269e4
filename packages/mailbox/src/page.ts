import { type Copy, type Folder, formatCursor, parseBefore } from "@agentmail/protocol";
import { countFitting, jsonBytes } from "./fit.ts";
import { dismissInvalid, inspect, type Mail } from "./inspect.ts";
import type { Mailbox } from "./mailbox.ts";

export interface Page {
  /** Newest first. */
  mails: Mail[];
  /** The copies that were found, with one more than the page's limit if there is one. */
  found: Copy[];
  locked: boolean;
}

/** Copies are filed where they were asked for, so that mail from another thread or writer fails its check. */
function filingOf(folder: Folder): Partial<Copy> {
  if (folder.name === "thread") return { threadId: folder.threadId };
  return folder.name === "sent" || folder.name === "awaiting" ? { outgoing: true } : {};
}

/** `affordable` says how many of the copies are worth opening. */
export async function loadPage(
  mailbox: Mailbox,
  folder: Folder,
  { limit, before }: { limit: number; before?: string },
  affordable: (copies: Copy[]) => number = (copies) => copies.length,
): Promise<Page> {
  const position = parseBefore(before);
  const [found, keyring] = await Promise.all([
    mailbox.postOffice.list({ folder, limit: limit + 1, before: position }),
    mailbox.keychain.use(),
  ]);
  const wanted = found.slice(0, limit).map((copy) => Object.assign(copy, filingOf(folder)));
  const mails = await inspect(mailbox, keyring, wanted.slice(0, affordable(wanted)));
  return { mails, found, locked: keyring === null };
}

/** Turns as much of the page as fits into rows, and says where the list goes on. */
export async function showPage<Row>(
  mailbox: Mailbox,
  { mails, found, locked }: Page,
  toRow: (mail: Mail) => Row,
) {
  const rows = mails.map(toRow);
  const shown = mails.slice(0, countFitting(rows, jsonBytes));
  await dismissInvalid(mailbox, shown);

  const last = shown.at(-1)?.copy ?? found[0];
  const more = last !== undefined && last !== found.at(-1);
  const result = {
    messages: rows.slice(0, shown.length),
    has_more: more,
    next_before: more ? formatCursor(last.seq) : null,
    keychain: locked ? ("locked" as const) : ("unlocked" as const),
  };
  return { shown, result };
}
