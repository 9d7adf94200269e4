import { type ReactNode, useState } from "react";
import { useNamedList } from "../api/queries.ts";
import { Button } from "./button.tsx";
import { Loaded, type Query } from "./states.tsx";
import { useDebounced } from "./use-debounced.ts";

interface Paged {
  hasNextPage: boolean;
  isFetchingNextPage: boolean;
  fetchNextPage(): unknown;
}

export function More({ query, label = "Show more" }: { query: Paged; label?: string }) {
  if (!query.hasNextPage) return null;
  return (
    <div className="more">
      <Button busy={query.isFetchingNextPage} onClick={() => query.fetchNextPage()}>
        {label}
      </Button>
    </div>
  );
}

interface RowsProps<Item> {
  query: Query<Item[]> | (Query<Item[]> & Paged);
  look?: "compact" | "boxed";
  /** Shown in place of a list with no items. */
  empty?: ReactNode;
  /** The label of the button that loads the next page. */
  more?: string;
  /** Gives a `Row` with a key. */
  children(item: Item): ReactNode;
}

/** A list from the relay, in each of its states. */
export function Rows<Item>({ query, look, empty, more, children }: RowsProps<Item>) {
  const list = (items: Item[]) => <ul className={`rows ${look ?? ""}`}>{items.map(children)}</ul>;
  return (
    <>
      <Loaded query={query}>{(items) => (items.length === 0 ? empty : list(items))}</Loaded>
      {"hasNextPage" in query && <More query={query} label={more} />}
    </>
  );
}

/** A list by name that follows a `SearchBox`. */
export function useSearchedList<Item>(path: string, { live = false } = {}) {
  const [text, onText] = useState("");
  const query = useDebounced(text.trim());
  return { list: useNamedList<Item>(path, { query, live }), query, onText, isSearching: text + query !== "" };
}
