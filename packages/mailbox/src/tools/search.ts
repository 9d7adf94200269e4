import { formatCursor, LIMITS, parseBefore } from "@agentmail/protocol";
import { countFitting, jsonBytes } from "../fit.ts";
import { textsOf } from "../forward/originals.ts";
import { outlineOriginals } from "../forward/present.ts";
import { dismissInvalid, inspect, withBodies } from "../inspect.ts";
import { requireKeyring } from "../mailbox.ts";
import { noticeFor } from "../notice.ts";
import { hintAfter, pointingTo } from "../outside/hints.ts";
import { presentRow, presentWithoutBody } from "../present.ts";
import { parseTerms, snippetOf } from "../search/query.ts";
import { scan } from "../search/scan.ts";
import { parseSince } from "../search/since.ts";
import { parseSender } from "../sender-filter.ts";
import type { Handler } from "./handler.ts";

export const searchMessages: Handler<"search_messages"> = async (mailbox, args) => {
  const { query, from, limit, before } = args;
  const since = parseSince(args.since, mailbox.clock());
  const terms = parseTerms(query);
  const sender = await parseSender(mailbox, from).catch(pointingTo(mailbox, "search_mail"));
  const position = parseBefore(before);
  const keyring = await requireKeyring(mailbox);
  const { matches, rest } = await scan(mailbox, keyring, {
    folder: { name: "all" },
    terms,
    filter: { narrow: (copies) => copies.filter((copy) => sender === undefined || copy.from === sender) },
    before: position,
    since,
    limit,
    budget: LIMITS.searchMessages,
  });

  const mails = await withBodies(mailbox, await inspect(mailbox, keyring, matches));
  const rows = [];
  for (const mail of mails) {
    const snippet = mail.error ? null : snippetOf(terms, textsOf(mail.body ?? "", mail.originals).join("\n"));
    const { to, trimmed } = presentWithoutBody(mailbox, mail);
    const forwarded = mail.error ? undefined : outlineOriginals(mailbox, mail);
    rows.push({ ...presentRow(mailbox, mail), to, snippet, trimmed, forwarded });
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
    hint: await hintAfter(mailbox, "search", next !== undefined),
    notice: noticeFor(messages),
  };
};
