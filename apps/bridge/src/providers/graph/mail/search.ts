// Graph's full-text search, which takes KQL and no filter, order or offset.

import { DAY } from "@agentmail/protocol";
import type { Message } from "@microsoft/microsoft-graph-types";
import { inChunks } from "../../../platform/chunks.ts";
import type { Criteria } from "../../mail-provider.ts";
import type { WebService } from "../../web/service.ts";
import type { Folder } from "./folders.ts";
import { arrivalOf, markOf, matching } from "./messages.ts";
import { fewAtOnce, firstOf, folderUrl, instant, literal, receivedIn } from "./odata.ts";

/** Graph gives no more. */
const MOST_HITS = 1000;
const PER_FILTER = 8;
const MOST_PER_FILTER = 200;
/** Encoded. A longer one would not fit a URL with the others. */
const LONGEST_ID = 400;

function wordsOf({ terms = [], from, to, subject, party }: Criteria): [property: string, text: string][] {
  const named = Object.entries({ "from:": from, "to:": to, "subject:": subject, "participants:": party });
  return [...terms.map((term) => ["", term] as const), ...named].flatMap(([property, text]) =>
    text?.trim() ? [[property, text]] : [],
  );
}

export const hasWords = (criteria: Criteria) => wordsOf(criteria).length > 0;

/** Undefined if nothing can match. The search ignores punctuation, so whatever could end a phrase becomes a space. */
function kqlOf(criteria: Criteria): string | undefined {
  const phrases = [];
  for (const [property, text] of wordsOf(criteria)) {
    const words = text.replace(/["\\*\u201c-\u201f\uff02\p{Cc}\p{Cs}\s]+/gu, " ").trim();
    if (!words) return undefined;
    phrases.push(`${property}"${words}"`);
  }
  // KQL compares whole days, in a zone of its own.
  const { since, until } = criteria;
  const day = (time: number) => instant(time).slice(0, 10);
  if (since !== undefined) phrases.push(`received>=${day(since - DAY)}`);
  if (until !== undefined) phrases.push(`received<=${day(until + DAY)}`);
  return phrases.join(" AND ");
}

/** Their ids are not the immutable ones: see `lookUp`. Asking for those gains nothing, and has broken searches. */
export async function search(
  graph: WebService,
  folder: Folder,
  criteria: Criteria,
  fields: { $select: string },
): Promise<Message[]> {
  const kql = kqlOf(criteria);
  if (!kql) return [];
  const query = { ...fields, $search: `"${kql.replaceAll('"', '\\"')}"`, $top: 250 };
  const { items } = await firstOf<Message>(graph, `${folderUrl(folder.id)}/messages`, query, MOST_HITS, {
    prefer: "",
  });
  const { since = Number.NEGATIVE_INFINITY, until = Number.POSITIVE_INFINITY, unreadOnly } = criteria;
  return items
    .filter((hit) => arrivalOf(hit) >= since && arrivalOf(hit) < until && !(unreadOnly && hit.isRead))
    .sort((one, other) => arrivalOf(other) - arrivalOf(one));
}

/** The hits that are still there, in full and with their immutable ids, which only a filter gives. */
export async function lookUp(graph: WebService, folder: Folder, hits: Message[]): Promise<Message[]> {
  const conditions = hits.map((hit) => {
    const { internetMessageId: id } = hit;
    const second = receivedIn({ since: arrivalOf(hit), until: arrivalOf(hit) + 1 });
    return id && encodeURIComponent(literal(id)).length <= LONGEST_ID
      ? `(${second} and internetMessageId eq ${literal(id)})`
      : `(${second})`;
  });
  const found = await fewAtOnce([...inChunks([...new Set(conditions)], PER_FILTER)], (some) =>
    matching(graph, folder, some.join(" or "), MOST_PER_FILTER),
  );
  const byMark = new Map<string, Message[]>();
  for (const message of new Map(found.flat().map((one) => [one.id, one])).values())
    byMark.set(markOf(message), [...(byMark.get(markOf(message)) ?? []), message]);
  return hits.flatMap((hit) => byMark.get(markOf(hit))?.shift() ?? []);
}
