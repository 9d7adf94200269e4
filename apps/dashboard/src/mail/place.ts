// The place in a list of mail. It is kept with the browser's history entry, so it outlasts a reload and Back,
// and unlike a query string it is never sent to the relay, which must not see what sealed mail is searched for.
import type { WebmailMessage } from "@agentmail/protocol";
import { useHistoryState } from "wouter/use-browser-location";

export interface Search {
  query?: string;
  party?: string;
  unread?: boolean;
  has_files?: boolean;
}

export type RowMark = Pick<WebmailMessage, "id" | "received_at">;

export interface Place {
  search?: Search;
  /** How many rows "Show older" has asked for. */
  rows?: number;
  /** The row that was last opened or scrolled to. */
  row?: RowMark;
}

export const markOf = ({ id, received_at }: RowMark): RowMark => ({ id, received_at });

export const usePlace = (): Place => useHistoryState<Place | null>() ?? {};

/** It adds no entry to the history. */
export const changePlace = (change: Place) => history.replaceState({ ...history.state, ...change }, "");

/** Other results begin at their top. */
export const changeSearch = (change: Search) =>
  history.replaceState({ search: { ...history.state?.search, ...change } } satisfies Place, "");

export const clearSearch = () => history.replaceState(null, "");

/** Without what is blank or switched off. Undefined if that leaves nothing. */
export function activeSearch({ search = {} }: Place): Search | undefined {
  const given = Object.entries({ ...search, query: search.query?.trim(), party: search.party?.trim() });
  const active = given.filter(([, value]) => value);
  return active.length > 0 ? Object.fromEntries(active) : undefined;
}
