import { formatCursor, parseBefore } from "@agentmail/protocol";
import { countFitting, jsonBytes } from "../fit.ts";
import { dismissInvalid, inspect, withBodies } from "../inspect.ts";
import { requireKeyring } from "../mailbox.ts";
import { noticeFor } from "../notice.ts";
import { presentRow, presentWithoutBody } from "../present.ts";
import { parseTerms, snippetOf } from "../search/query.ts";
import { scan } from "../search/scan.ts";
import { parseSender } from "../sender-filter.ts";
import type { Handler } from "./handler.ts";

export const searchMessages: Handler<"search_messages"> = async (mailbox, { query, from, limit, before }) => {
  const terms = parseTerms(query);
  const sender = await parseSender(mailbox, from);
  const position = parseBefore(before);
  const keyring = await requireKeyring(mailbox);
  const { matches, rest } = await scan(mailbox, keyring, { terms, from: sender, before: position, limit });

  const mails = await withBodies(mailbox, await inspect(mailbox, keyring, matches));
  const rows = [];
  for (const mail of mails) {
    const snippet = mail.error ? null : snippetOf(terms, mail.body ?? "");
    const { to, trimmed } = presentWithoutBody(mailbox, mail);
    rows.push({ ...presentRow(mailbox, mail), to, snippet, trimmed });
    await mailbox.pause?.();
  }
  const messages = rows.slice(0, countFitting(rows, jsonBytes));
  const shown = mails.slice(0, messages.length);
  await dismissInvalid(mailbox, shown);

  const next = shown.length < mails.length ? shown.at(-1)?.copy.seq : rest;
  return {
    messages,
    has_more: next !== undefined,
    next_before: next === undefined ? null : formatCursor(next),
    notice: noticeFor(messages),
  };
};
