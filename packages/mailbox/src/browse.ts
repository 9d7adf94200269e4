import {
  type BrowseQuery,
  type Folder,
  formatCursor,
  MailError,
  type WebmailMessage,
  type WebmailPage,
} from "@agentmail/protocol";
import { textsOf } from "./forward/originals.ts";
import { presentOriginals } from "./forward/present.ts";
import { type Mail, withBodies } from "./inspect.ts";
import type { Mailbox } from "./mailbox.ts";
import { loadPage } from "./page.ts";
import { presentReceipts, presentWithoutBody } from "./present.ts";
import { snippetOf } from "./search/query.ts";

function folderOf({ folder, thread_id }: BrowseQuery): Folder {
  if (folder !== "thread") return { name: folder };
  if (thread_id) return { name: folder, threadId: thread_id };
  throw new MailError("VALIDATION_ERROR", '"thread_id" is missing. A thread needs one.').about("thread_id");
}

function previewOf(mail: Mail, terms: readonly string[]): string | null {
  if (mail.error || mail.body === undefined || mail.opened?.summary.outside?.withheld) return null;
  return snippetOf(terms, textsOf(mail.body, mail.originals).join("\n"));
}

interface Detail {
  bodies?: boolean;
  previews?: boolean;
  /** A preview is cut around the first of these. */
  terms?: readonly string[];
}

export async function presentToOwner(
  mailbox: Mailbox,
  mails: readonly Mail[],
  { bodies, previews, terms = [] }: Detail,
): Promise<WebmailMessage[]> {
  const sentIds = mails.filter(({ copy }) => copy.outgoing).map(({ copy }) => copy.id);
  const [shown, receipts] = await Promise.all([
    bodies || previews ? withBodies(mailbox, mails) : mails,
    sentIds.length > 0 ? mailbox.postOffice.fetchReceipts({ ids: sentIds }) : [],
  ]);
  const messages: WebmailMessage[] = [];
  for (const mail of shown) {
    const { threadId, outgoing } = mail.copy;
    const sound = mail.error ? null : mail;
    const originals = sound ? presentOriginals(mailbox, sound) : undefined;
    messages.push({
      ...presentWithoutBody(mailbox, mail),
      // Of unsound mail too, where it only says which page shows the row.
      thread_id: threadId,
      body: bodies ? (sound?.body ?? null) : null,
      forwarded: originals?.map((original) => (bodies ? original : { ...original, body: null })),
      ...(previews && { preview: previewOf(mail, terms) }),
      outgoing,
      recipients: sound && outgoing ? presentReceipts(mailbox, sound.header, receipts) : [],
    });
    if (terms.length > 0) await mailbox.pause?.();
  }
  return messages;
}

/** A mailbox as its owner sees it: checked as for the agent, but uncut, and with nothing marked. */
export async function browse(mailbox: Mailbox, query: BrowseQuery): Promise<WebmailPage> {
  const { mails, found, locked } = await loadPage(mailbox, folderOf(query), query);
  const messages = await presentToOwner(mailbox, mails, query);
  const last = found.length > mails.length ? mails.at(-1) : undefined;
  return { messages, next_before: last ? formatCursor(last.copy.seq) : null, locked };
}
