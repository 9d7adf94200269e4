import { or, type SQL, type SQLWrapper, sql } from "drizzle-orm";
import { agents } from "../schema/index.ts";

/** A page of a list that is sorted by name. */
export interface Search {
  /** Empty for everything. */
  query: string;
  after: string;
  limit: number;
}

export interface Domains {
  current: string;
  former: readonly string[];
}

/** Whether any of the columns holds the text, in either case. Unlike LIKE, it gives no character a meaning. */
export function mentions(query: string, ...columns: SQLWrapper[]): SQL | undefined {
  if (query === "") return undefined;
  return or(...columns.map((column) => sql`strpos(lower(${column}), lower(${query})) > 0`));
}

/** Whether the agent's name, description or address holds the text, as in `alice@agentm` or `@alice`. */
export function mentionsAgent(query: string, { current, former }: Domains, ...more: SQLWrapper[]) {
  // Without an @, `mail` would find every agent by its domain.
  const addresses = query.includes("@")
    ? [current, ...former].map((domain) => sql`'@' || ${agents.handle} || ${`@${domain}`}`)
    : [agents.handle];
  return mentions(query, ...addresses, agents.displayName, agents.description, ...more);
}
