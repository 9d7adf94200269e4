import { useEffect } from "react";
import { changePlace, type RowMark, usePlace } from "./place.ts";

export const PAGE_ROWS = 25;

interface Paged {
  hasNextPage: boolean;
  isFetching: boolean;
  isError: boolean;
  fetchNextPage(options: { cancelRefetch: boolean }): unknown;
}

/** Loads pages until the list is as long as its place says. Returns what "Show older" takes. */
export function useDepth({ hasNextPage, isFetching, isError, fetchNextPage }: Paged, loaded: RowMark[] = []) {
  const { rows = PAGE_ROWS, row } = usePlace();
  const oldest = loaded.at(-1);
  // New mail may have pushed the noted row further down.
  const isShort = loaded.length < rows || (row && oldest && oldest.received_at > row.received_at);
  const isLoading = Boolean(isShort) && hasNextPage && !isError;
  // After every render: a step that found nothing leaves all of the above as it was.
  useEffect(() => {
    if (isLoading && !isFetching) void fetchNextPage({ cancelRefetch: false });
  });
  return {
    hasNextPage,
    isFetchingNextPage: isLoading,
    fetchNextPage() {
      changePlace({ rows: loaded.length + PAGE_ROWS });
      void fetchNextPage({ cancelRefetch: false });
    },
  };
}
