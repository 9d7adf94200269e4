import type { NamedPage } from "@agentmail/protocol";
import { keepPreviousData, QueryClient, useInfiniteQuery, useQuery } from "@tanstack/react-query";
import { account, withQuery } from "./request.ts";

export const SESSION_KEY = "session";

/** Polling needs no connection held open, so it works through any proxy and on any number of relays. */
export const LIVE_MS = 2_000;

export const queryClient = new QueryClient({
  // A relay on this machine answers even while the browser is offline.
  defaultOptions: { queries: { retry: false, networkMode: "always" } },
});

/** Call it after any change. It resolves once what is on screen is current. */
export const refresh = () => queryClient.invalidateQueries();

export function useAccountQuery<Reply>(path: string, { live = false } = {}) {
  return useQuery({
    queryKey: [path],
    queryFn: () => account<Reply>("GET", path),
    refetchInterval: live && LIVE_MS,
  });
}

/** A list that the relay gives whole. */
export function useItems<Item>(path: string, { live = false } = {}) {
  return useQuery({
    queryKey: [path],
    queryFn: () => account<{ items: Item[] }>("GET", path),
    select: ({ items }) => items,
    refetchInterval: live && LIVE_MS,
  });
}

/** A list by name, with the pages that have been asked for joined. */
export function useNamedList<Item>(path: string, { query = "", live = false, enabled = true } = {}) {
  return useInfiniteQuery({
    enabled,
    queryKey: [path, query],
    queryFn: ({ pageParam }) => account<NamedPage<Item>>("GET", withQuery(path, { query, after: pageParam })),
    initialPageParam: "",
    getNextPageParam: (page) => page.next_after,
    select: ({ pages }) => pages.flatMap(({ items }) => items),
    placeholderData: keepPreviousData,
    refetchInterval: live && LIVE_MS,
  });
}
