// Lists one folder, and puts the matches in order.
import type { Message } from "@microsoft/microsoft-graph-types";
import { MOST_SORTED_HERE, senderKey, subjectKey } from "../../mail/sorting.ts";
import type { Criteria, Listed, Order } from "../../mail-provider.ts";
import type { ServiceRequest, WebService } from "../../web/service.ts";
import type { Folder } from "./folders.ts";
import {
  allListed,
  arrivalOf,
  expanding,
  fullPage,
  IN_FULL,
  MAPI,
  MARK_FIELDS,
  matching,
  messageIn,
  sizeOf,
} from "./messages.ts";
import { fewAtOnce, firstOf, folderUrl, literal, receivedIn } from "./odata.ts";
import { hasWords, lookUp, search } from "./search.ts";

interface Page {
  order: Order;
  offset: number;
  limit: number;
}

const MOST_WITH_ONE_ID = 200;

const SORT_KEYS: Record<Order, (message: Message) => number | string> = {
  oldest: arrivalOf,
  newest: (message) => -arrivalOf(message),
  largest: (message) => -sizeOf(message),
  from: ({ from }) => senderKey(from?.emailAddress?.address ?? ""),
  subject: ({ subject }) => subjectKey(subject ?? ""),
};

function sorted(newestFirst: Message[], order: Order): Message[] {
  const isDescending = order === "newest" || order === "largest";
  return (isDescending ? newestFirst : newestFirst.toReversed())
    .map((message) => ({ message, key: SORT_KEYS[order](message) }))
    .sort((one, other) => (one.key === other.key ? 0 : one.key < other.key ? -1 : 1))
    .map(({ message }) => message);
}

const fieldsToSort = (order: Order) => ({
  $select: `${MARK_FIELDS},from,isRead`,
  $expand: order === "largest" ? expanding(MAPI.size) : undefined,
});

async function byArrival(
  graph: WebService,
  folder: Folder,
  criteria: Criteria,
  { order, offset, limit }: Page,
  fields: ServiceRequest["query"] = { ...IN_FULL, $top: fullPage(limit) },
) {
  const query = {
    ...fields,
    $filter: receivedIn(criteria) + (criteria.unreadOnly ? " and isRead eq false" : ""),
    $orderby: `receivedDateTime ${order === "oldest" ? "asc" : "desc"}`,
    $skip: offset || undefined,
    $count: true,
  };
  const { items, total, hasMore } = await firstOf<Message>(
    graph,
    `${folderUrl(folder.id)}/messages`,
    query,
    limit,
  );
  return { items, total: total ?? offset + items.length + Number(hasMore) };
}

/** Graph can't sort by size, nor by sender or subject as IMAP does. So the newest are sorted here, and the others follow. */
async function sortedHere(graph: WebService, folder: Folder, criteria: Criteria, page: Page) {
  const { order, offset, limit } = page;
  const first = { order, offset: 0, limit: MOST_SORTED_HERE };
  const { items, total } = await byArrival(graph, folder, criteria, first, {
    ...fieldsToSort(order),
    $top: 1000,
  });
  const chosen = sorted(items, order).slice(offset, offset + limit);
  const inFull = await fewAtOnce(chosen, ({ id = "" }) => messageIn(graph, folder, id));
  const rest = { order, offset: Math.max(offset, MOST_SORTED_HERE), limit: limit - chosen.length };
  const others =
    rest.limit > 0 && total > MOST_SORTED_HERE ? await byArrival(graph, folder, criteria, rest) : null;
  return {
    items: [...inFull.filter((message) => message !== undefined), ...(others?.items ?? [])],
    total: others?.total ?? total,
  };
}

async function searched(graph: WebService, folder: Folder, criteria: Criteria, page: Page) {
  const { order, offset, limit } = page;
  const hits = sorted(await search(graph, folder, criteria, fieldsToSort(order)), order);
  return { items: await lookUp(graph, folder, hits.slice(offset, offset + limit)), total: hits.length };
}

export async function list(graph: WebService, folder: Folder, criteria: Criteria, page: Page) {
  const isByArrival = page.order === "newest" || page.order === "oldest";
  const select = hasWords(criteria) ? searched : isByArrival ? byArrival : sortedHere;
  const { items, total } = await select(graph, folder, criteria, page);
  return { messages: await allListed(graph, folder, items), total };
}

export async function findById(graph: WebService, folder: Folder, messageId: string): Promise<Listed[]> {
  if (!messageId) return [];
  const found = await matching(graph, folder, `internetMessageId eq ${literal(messageId)}`, MOST_WITH_ONE_ID);
  // Graph's comparison ignores case.
  const exact = found.filter(({ internetMessageId }) => internetMessageId === messageId);
  return allListed(graph, folder, sorted(exact, "oldest"));
}
