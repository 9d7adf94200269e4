// Merges the local index, which folds accents and works offline, with the provider's search, which has every folder.

import { refuse } from "@agentmail/keystore/refuse";
import { countFitting, fold, jsonBytes, noticeFor, parseTerms, splitTerms } from "@agentmail/mailbox";
import { type ArgumentsOf, counted, fieldError, isNullWord, parseBefore, quote } from "@agentmail/protocol";
import { isAway, type MailAccount } from "../core/mail-account.ts";
import { isBinned } from "../mail/bins.ts";
import { screenRemark } from "../mail/screen.ts";
import { findFolder } from "../providers/folder-paths.ts";
import type { Criteria, Listed } from "../providers/mail-provider.ts";
import { hasFault } from "../providers/mail-provider.ts";
import { type Document, foldersInIndex, searchIndex } from "../store/search-index.ts";
import { accountFor, type Call, type Handler } from "./call.ts";
import { afterNewest, continuing, parseCursor, unseen } from "./cursor.ts";
import { type Found, toRows } from "./rows.ts";
import { MOST_SCANNED, scanFolder } from "./scan.ts";

/** For all folders together, so that the answer comes before the caller gives up. */
const PROVIDER_MS = 25_000;
/** Of mail with the very same time of arrival, which each page has to fetch again. */
const MOST_SKIPPED = 2_000;
/** From one folder or the index, copies included. */
const MOST_FETCHED = 4_000;
const GMAIL_SYNTAX = /(^|[\s({])(-\S|[a-z_]+:\S|OR\s|AROUND\s)|[{(]/;

const PARTLY_SCANNED = `This provider cannot search for accented or non-Latin text, so outside the index only the newest ${MOST_SCANNED} messages of a folder were searched. Narrow it with "until", or add a word without accents.`;

interface Hit {
  identity: string;
  receivedAt: number;
  listed?: Listed;
  document?(): Document | undefined;
}

function parseMoment(field: string, text: string | undefined): number | undefined {
  try {
    const position = parseBefore(text?.trim().replace(/^\d{4}-\d\d-\d\d$/, "$&T00:00:00Z"));
    if (!position || "time" in position) return position?.time;
  } catch {}
  throw fieldError(
    field,
    `"${field}" is ${quote(text ?? "")}. Give a date such as 2030-01-31, or a time with its zone.`,
  );
}

function criteriaOf({ restore }: MailAccount, args: ArgumentsOf<"search_mail">): Criteria {
  const [query, from, to, subject] = [args.query, args.from, args.to, args.subject].map(
    (text) => text && restore(text),
  );
  if (query) parseTerms(query);
  const period = { since: parseMoment("since", args.since), until: parseMoment("until", args.until) };
  return {
    query,
    terms: splitTerms(query ?? ""),
    from,
    to,
    subject,
    ...period,
    unreadOnly: args.unread_only,
  };
}

async function foldersToSearch({ provider }: MailAccount): Promise<string[]> {
  const folders = await provider.folders();
  const all = (await provider.hasOwnSyntax()) && folders.find(({ role }) => role === "all");
  return (all ? [all] : folders.filter(({ path }) => !isBinned(folders, path))).map(({ path }) => path);
}

/** Copies of a message are shown as one, so they must not use up the limit. */
async function withEnough<Match extends Hit>(
  limit: number,
  find: (count: number) => Match[] | Promise<Match[]>,
): Promise<Match[]> {
  for (let count = limit; ; count *= 2) {
    const found = await find(count);
    const distinct = new Set(found.map(({ identity }) => identity)).size;
    if (found.length < count || distinct >= limit || count * 2 > MOST_FETCHED) return found;
  }
}

async function searchProvider(
  { bridge }: Call,
  account: MailAccount,
  folder: string | undefined,
  criteria: Criteria,
  limit: number,
) {
  const deadline = performance.now() + PROVIDER_MS;
  const found: Listed[] = [];
  let unsearched = 0;
  let isPartial = false;
  for (const path of folder ? [folder] : await foldersToSearch(account)) {
    const newest = async (count: number) =>
      (await account.provider.list(path, criteria, { order: "newest", offset: 0, limit: count })).messages;
    async function scanInstead(error: unknown): Promise<Listed[]> {
      if (!hasFault(error, "ascii_only")) throw error;
      const scanned = await scanFolder(bridge, account, path, criteria, deadline);
      isPartial ||= !scanned.isWhole;
      return scanned.found;
    }
    try {
      if (performance.now() > deadline) unsearched++;
      else found.push(...(await withEnough(limit, newest).catch(scanInstead)));
    } catch (error) {
      if (folder || !hasFault(error, "folder_missing", "refused")) throw error;
      unsearched++;
    }
  }
  const warnings =
    unsearched > 0 ? [`${counted(unsearched, "folder")} could not be searched in time. Name a folder.`] : [];
  if (isPartial) warnings.push(PARTLY_SCANNED);
  return { hits: found.map((listed): Hit => ({ ...listed, listed })), warnings };
}

/** Newest first, each message once. The sort is stable, so every page counts off ties in the same order. */
function merge(hits: Hit[]): Hit[] {
  const byIdentity = new Map<string, Hit>();
  for (const hit of hits) byIdentity.set(hit.identity, { ...hit, ...byIdentity.get(hit.identity) });
  return [...byIdentity.values()].sort((one, other) => other.receivedAt - one.receivedAt);
}

async function gather(
  call: Call,
  account: MailAccount,
  args: ArgumentsOf<"search_mail">,
  criteria: Criteria,
  limit: number,
) {
  const { index } = call.bridge;
  const { index_only: isIndexOnly } = args;
  const inIndex = account.own ? [] : foldersInIndex(index, account.id);
  const paths = inIndex.map((indexed) => ({ path: indexed.folder }));
  const folder = args.folder && (findFolder(paths, args.folder)?.path ?? args.folder);
  const covered = inIndex.filter((indexed) => (folder ?? indexed.folder) === indexed.folder);
  // The index knows no flags.
  const canUseIndex = covered.length > 0 && !criteria.unreadOnly;
  const indexHits = () =>
    withEnough(limit, (count) =>
      canUseIndex ? searchIndex(index, account.id, folder, criteria, count) : [],
    );
  async function fromIndexAlone(warnings: string[]) {
    const unfinished = covered.some(({ remaining }) => remaining !== 0)
      ? ["The index is not complete yet."]
      : [];
    return { hits: merge(await indexHits()), warnings: [...warnings, ...unfinished], isOnline: false };
  }
  if (isIndexOnly && canUseIndex) return fromIndexAlone([]);
  if (isIndexOnly)
    throw refuse('That folder is not indexed, or "unread_only" is set. Leave "index_only" out.');
  try {
    const { hits, warnings } = await searchProvider(call, account, folder, criteria, limit);
    const isGmails = GMAIL_SYNTAX.test(criteria.query ?? "") && (await account.provider.hasOwnSyntax());
    return { hits: merge([...hits, ...(isGmails ? [] : await indexHits())]), warnings, isOnline: true };
  } catch (error) {
    if (!canUseIndex || !isAway(error)) throw error;
    const cause = await screenRemark(call.bridge, account, error.message);
    return fromIndexAlone([`Only the local index was searched. ${cause}`]);
  }
}

/** The index may be minutes behind, so while the provider answers it says which of its hits are still there. */
async function resolve(account: MailAccount, hits: Hit[], isOnline: boolean): Promise<(Found | undefined)[]> {
  const documents = hits.map((hit) => hit.document?.());
  const doubtful = documents.flatMap((document, at) =>
    isOnline && document && !hits[at]?.listed ? [document.listed] : [],
  );
  const confirmed = doubtful.length > 0 ? await account.provider.describe(doubtful) : [];
  return hits.map((hit, at) => {
    const document = documents[at];
    const listed = isOnline
      ? (hit.listed ?? confirmed.find(({ identity }) => identity === hit.identity))
      : document?.listed;
    return listed && { listed, mail: document?.mail };
  });
}

export const searchMail: Handler<"search_mail"> = async (call, args) => {
  const account = accountFor(call, "read", args.account_id);
  const from = parseCursor(args.before);
  if (from.skip > MOST_SKIPPED)
    throw refuse("Too many matches arrived in the same second. Narrow the search.");
  const criteria = criteriaOf(account, args);
  if (from.until !== undefined) criteria.until = Math.min(from.until, criteria.until ?? from.until);
  const { hits, warnings, isOnline } = await gather(
    call,
    account,
    args,
    criteria,
    from.skip + from.seen.length + args.limit + 1,
  );
  const fresh = unseen(from, hits.slice(from.skip));
  const page = fresh.slice(0, args.limit);
  const resolved = await resolve(account, page, isOnline);
  const found = resolved.filter((item) => item !== undefined);
  const rows = await toRows(call, account, found, splitTerms(fold(args.query ?? "")));
  const count = countFitting(rows, jsonBytes);
  const passed = count < rows.length ? resolved.indexOf(found[count]) : page.length;
  const doubtful = (["query", "subject"] as const).find((name) => isNullWord(args[name] ?? ""));
  if (doubtful)
    warnings.push(
      `"${doubtful}" was searched for as a word. To search without it, leave it out of the call.`,
    );
  return {
    messages: rows.slice(0, count),
    ...continuing(passed < fresh.length, afterNewest(from, page.slice(0, passed))),
    warnings: warnings.length > 0 ? warnings : undefined,
    notice: noticeFor(rows),
  };
};
