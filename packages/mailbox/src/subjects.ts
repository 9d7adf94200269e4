import { inspect } from "./inspect.ts";
import type { Mailbox } from "./mailbox.ts";

/** By id, the subjects of those messages that verify and open. It marks and pins nothing. */
export async function openSubjects(mailbox: Mailbox, ids: readonly string[]): Promise<Map<string, string>> {
  const copies = [];
  // In turn, so that a long list takes one connection.
  for (const id of ids) copies.push(await mailbox.postOffice.fetch({ id }));
  const held = copies.filter((copy) => copy !== null);
  const mails = await inspect(mailbox, await mailbox.keychain.use(), held, { pinning: false });
  return new Map(
    mails.flatMap((mail) =>
      !mail.error && mail.opened ? [[mail.copy.id, mail.opened.summary.subject]] : [],
    ),
  );
}
