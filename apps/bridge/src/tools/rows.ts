// A message as a list shows it.

import { snippetOf } from "@agentmail/mailbox";
import { formatTime } from "@agentmail/protocol";
import type { Head, Mail } from "@agentmail/reader";
import { WARNINGS } from "@agentmail/reader/warnings";
import type { Bridge } from "../core/bridge.ts";
import type { MailAccount } from "../core/mail-account.ts";
import { screenHead, screenMail } from "../mail/screen.ts";
import { type Listed, ProviderError } from "../providers/mail-provider.ts";
import { remember } from "../store/messages.ts";
import { findDocument, type Indexed } from "../store/search-index.ts";
import { type Call, idsFor } from "./call.ts";

/** From the provider, with its header block, or from the index, with its text. */
export interface Found {
  listed: Indexed & Partial<Listed>;
  mail?: Mail;
}

/** Text comes first in a message, so the first of these nearly always holds it. */
const SNIPPET_BYTES = [64 * 1024, 1024 * 1024];
/** Past this the rest go without snippets, so that the answer comes in time. */
const SNIPPETS_MS = 10_000;
/** These matter only to whoever reads the message, and would fill a list. */
const OF_THE_TEXT: string[] = [
  WARNINGS.partlyFetched,
  WARNINGS.hiddenText,
  WARNINGS.invisibleCharacters,
  WARNINGS.guessedCharset,
  WARNINGS.shortenedLinks,
];

/** Where only the start was fetched, its files may lie beyond, and its type has to tell. */
const hasAttachments = ({ attachments, warnings, headers }: Mail) =>
  attachments.length > 0 ||
  (warnings.includes(WARNINGS.partlyFetched) &&
    headers.some(({ name, value }) => name === "content-type" && /^multipart\/mixed/i.test(value)));

/** A style that hides its start may lie beyond the cut. */
const isTextCut = ({ attachments, warnings }: Mail) =>
  warnings.includes(WARNINGS.partlyFetched) && attachments.length === 0;

async function withTexts({ index, reader }: Bridge, account: MailAccount, found: Found[]): Promise<Found[]> {
  const known = found.map((item) => ({
    ...item,
    mail: item.mail ?? findDocument(index, account.id, item.listed.identity)?.mail,
  }));
  const deadline = performance.now() + SNIPPETS_MS;
  try {
    for (const bytes of SNIPPET_BYTES) {
      const lacking = known.filter(({ mail }) => !mail || isTextCut(mail));
      const locations = lacking.map(({ listed }) => listed);
      for await (const { ref, raw, isWhole } of account.provider.fetch(locations, bytes)) {
        const item = lacking.find(({ listed }) => listed.ref === ref);
        if (item) item.mail = await reader.mail(raw, isWhole);
        if (performance.now() > deadline) return known;
      }
    }
  } catch (error) {
    if (!(error instanceof ProviderError)) throw error;
  }
  return known;
}

export async function toRows(call: Call, account: MailAccount, found: Found[], terms: string[] = []) {
  const { bridge } = call;
  const read = await Promise.all(
    (await withTexts(bridge, account, found)).map(async (item) => ({
      ...item,
      head: (item.mail ?? (await bridge.reader.head(item.listed.head ?? new Uint8Array()))) as Head,
    })),
  );
  // One commit for all the new ids.
  const named = bridge.db.transaction(() =>
    read.map((item) => {
      const message = remember(bridge.db, account.id, item.listed, item.head);
      return { ...item, message, ids: idsFor(call, message) };
    }),
  );
  const rows = [];
  for (const { listed, mail, head, message, ids } of named) {
    const shown = mail
      ? await screenMail(bridge, account, message, mail)
      : { ...(await screenHead(bridge, account, message, head)), body: null };
    const { from, from_name, reply_to, to, subject, withheld, body } = shown;
    const warnings = shown.warnings.filter((warning) => !OF_THE_TEXT.includes(warning));
    rows.push({
      ...ids,
      from,
      from_name,
      reply_to,
      to,
      subject,
      received_at: formatTime(listed.receivedAt),
      size: listed.size,
      read: listed.flags?.read ?? null,
      flagged: listed.flags?.flagged,
      answered: listed.flags?.answered,
      labels: listed.labels,
      has_attachments: withheld ? undefined : mail && hasAttachments(mail),
      snippet: body && mail && !isTextCut(mail) ? snippetOf(terms, body) : undefined,
      ...{ account_id: account.id, folder: listed.folder, trust: "external" as const, withheld },
      warnings: warnings.length > 0 ? warnings : undefined,
    });
  }
  return rows;
}
