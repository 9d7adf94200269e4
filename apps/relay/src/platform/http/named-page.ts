import type { Search } from "@agentmail/db";
import { type NamedPage, searchQuery } from "@agentmail/protocol";
import type { Context } from "hono";
import { readQuery } from "./arguments.ts";

const PAGE = 50;

/** The page that the request's `query` and `after` ask for. */
export async function namedPage<Item>(
  context: Context,
  find: (search: Search) => Promise<Item[]>,
  nameOf: (item: Item) => string,
): Promise<NamedPage<Item>> {
  const found = await find({ ...readQuery(context, searchQuery), limit: PAGE + 1 });
  const items = found.slice(0, PAGE);
  const last = found.length > PAGE ? items.at(-1) : undefined;
  return { items, next_after: last ? nameOf(last) : null };
}
