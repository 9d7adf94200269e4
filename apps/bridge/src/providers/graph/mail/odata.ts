// The pieces of Graph's requests and refusals. Text from outside enters a filter only through `literal`.

import { orElse } from "@agentmail/protocol";
import { inChunks } from "../../../platform/chunks.ts";
import type { Answer } from "../../web/exchange.ts";
import type { ServiceRequest, WebService } from "../../web/service.ts";
import { graphPages } from "../service.ts";

const EARLIEST = Date.UTC(1900, 0, 1);
const LATEST = Date.UTC(9999, 0, 1);
/** One less than Graph allows, so that a long job leaves room for a live call. */
const AT_ONCE = 3;

export const literal = (text: string) => `'${text.replace(/\p{Cs}/gu, "\ufffd").replaceAll("'", "''")}'`;

export const folderUrl = (id: string) => `/me/mailFolders/${encodeURIComponent(id)}`;
export const messageUrl = (id: string) => `/me/messages/${encodeURIComponent(id)}`;

/** Graph shows whole seconds and compares their fractions too, so a bound is rounded up to a second. */
export function instant(time: number): string {
  const second = Math.ceil(Math.min(Math.max(time, EARLIEST), LATEST) / 1000) * 1000;
  return new Date(second).toISOString().replace(".000", "");
}

/** Never empty, because Graph sorts only by what leads the filter. */
export function receivedIn({ since = EARLIEST, until }: { since?: number; until?: number }): string {
  const end = until === undefined ? "" : ` and receivedDateTime lt ${instant(until)}`;
  return `receivedDateTime ge ${instant(since)}${end}`;
}

export function errorCodeOf({ bytes }: Answer): string {
  return orElse(() => String(JSON.parse(bytes.toString()).error.code), "");
}

/** The start of a list, across as many pages as that takes. */
export async function firstOf<Item extends { id?: string }>(
  graph: WebService,
  target: string,
  query: ServiceRequest["query"],
  most = Number.POSITIVE_INFINITY,
  headers?: ServiceRequest["headers"],
): Promise<{ items: Item[]; total: number | undefined; hasMore: boolean }> {
  // Mail that arrives between two pages pushes an item onto the second as well.
  const items = new Map<string | undefined, Item>();
  let total: number | undefined;
  let hasMore = false;
  for await (const page of graphPages<Item>(graph, target, { query, headers })) {
    // Graph gives -1 where it has not counted.
    if (page["@odata.count"] !== -1) total ??= page["@odata.count"];
    for (const item of page.value) items.set(item.id, item);
    hasMore = items.size > most || page["@odata.nextLink"] !== undefined;
    if (items.size >= most) break;
  }
  return { items: [...items.values()].slice(0, most), total, hasMore };
}

/** In the order given. Nothing more is begun after a failure, and nothing is left under way. */
export async function fewAtOnce<Item, Result>(items: readonly Item[], work: (item: Item) => Promise<Result>) {
  const results: Result[] = [];
  for (const few of inChunks(items, AT_ONCE)) {
    const begun = few.map((item) => work(item));
    await Promise.allSettled(begun);
    results.push(...(await Promise.all(begun)));
  }
  return results;
}
