import { formatCursor, MailError, type MailSearch, parseBefore, type SearchPage } from "@agentmail/protocol";
import { presentToOwner } from "../browse.ts";
import { inspect } from "../inspect.ts";
import type { Mailbox } from "../mailbox.ts";
import { filterOf } from "./filters.ts";
import { parseTerms } from "./query.ts";
import { scan } from "./scan.ts";

/** Few enough that a person sees the search advance, and that one which they have typed over soon ends. */
const STEP_MESSAGES = 500;

/** One step of an owner's search. It marks nothing. */
export async function searchFolder(mailbox: Mailbox, search: MailSearch): Promise<SearchPage> {
  const terms = search.query === undefined ? [] : parseTerms(search.query);
  const before = parseBefore(search.before);
  const keyring = await mailbox.keychain.use();
  if (!keyring) {
    throw new MailError("KEYCHAIN_LOCKED", "This agent's mail can be searched only where its keys are open.");
  }
  const { matches, rest, searched, unreadable } = await scan(mailbox, keyring, {
    folder: { name: search.unread && search.folder === "inbox" ? "unread" : search.folder },
    terms,
    filter: filterOf(mailbox, search),
    before,
    limit: search.limit,
    budget: STEP_MESSAGES,
  });
  // Filed where they were asked for, so that another writer's mail fails its check in Sent.
  const copies = search.folder === "sent" ? matches.map((copy) => ({ ...copy, outgoing: true })) : matches;
  const mails = await inspect(mailbox, keyring, copies);
  return {
    messages: await presentToOwner(mailbox, mails, { previews: true, terms }),
    next_before: rest === undefined ? null : formatCursor(rest),
    locked: false,
    searched,
    unreadable,
  };
}
