import { type AgentDetail, MailError, type MailSearch, type SearchPage } from "@agentmail/protocol";
import { useInfiniteQuery } from "@tanstack/react-query";
import { useEffect } from "react";
import { codeOf } from "../api/index.ts";
import { useWebmail } from "./webmail.ts";

/** A search that went through no more messages than this is repeated unasked when the mail changes. */
const CHEAP_TO_REPEAT = 250;

const total = (pages: SearchPage[], count: "searched" | "unreadable") =>
  pages.reduce((sum, page) => sum + page[count], 0);

export const isSearchKey = (key: readonly unknown[]) => key.includes("search", 2);

/** A page is one step of the search, and may be empty though more follow. */
export function useSearch(agent: AgentDetail, search: Omit<MailSearch, "before">) {
  const webmail = useWebmail(agent);
  const query = useInfiniteQuery({
    queryKey: ["mail", agent.handle, webmail.inBrowser ? "opened" : "from the relay", "search", search],
    async queryFn({ pageParam, signal }) {
      // Reading the signal is what stops a repeat of several steps once nobody waits for it.
      signal.throwIfAborted();
      return { ...(await webmail.search({ ...search, before: pageParam })), revision: agent.mail_revision };
    },
    initialPageParam: undefined as string | undefined,
    getNextPageParam: (page) => page.next_before,
    select: ({ pages }) => ({
      messages: pages.flatMap(({ messages }) => messages),
      searched: total(pages, "searched"),
      unreadable: total(pages, "unreadable"),
      revision: pages[0]?.revision,
    }),
    staleTime: Number.POSITIVE_INFINITY,
    gcTime: 0,
    // In the browser a long search makes many requests, and may have to wait for the next minute's.
    retry: (failures, error) => codeOf(error) === "RATE_LIMITED" && failures < 5,
    retryDelay: (_, error) => 1_000 * ((error instanceof MailError && error.retryAfter) || 1),
  });
  const { data, isFetching, isError, refetch } = query;
  const hasChanged = data !== undefined && data.revision !== agent.mail_revision;
  const repeats = hasChanged && data.searched <= CHEAP_TO_REPEAT;
  useEffect(() => {
    if (repeats && !isFetching && !isError) void refetch({ cancelRefetch: false });
  }, [repeats, isFetching, isError, refetch]);
  return { query, isOutdated: hasChanged && !repeats };
}
