import { firstCharacters } from "@agentmail/protocol";
import { type Mail, withBodies } from "../inspect.ts";
import type { Mailbox } from "../mailbox.ts";

/** The start of each outside message's text, by its id. */
export async function snippetsOf(mailbox: Mailbox, mails: readonly Mail[], characters: number) {
  const outside = mails.filter((mail) => !mail.error && mail.opened?.summary.outside);
  return new Map(
    (await withBodies(mailbox, outside)).map((mail) => {
      const text = mail.error ? "" : (mail.body ?? "").replace(/\s+/g, " ").trim();
      const start = firstCharacters(text, characters);
      return [mail.copy.id, start === text ? text || undefined : `${start}…`];
    }),
  );
}
