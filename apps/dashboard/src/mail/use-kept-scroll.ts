import { type RefObject, useEffect, useLayoutEffect, useRef } from "react";
import { changePlace, markOf, type RowMark, usePlace } from "./place.ts";

const PAUSE_MS = 200;

/** The stretch of the screen in which rows show. Beside a thread the list scrolls by itself; on a phone, with the page. */
function viewOf(list: HTMLElement) {
  const { top, bottom } = (list.closest("section") ?? list).getBoundingClientRect();
  const bottomBar = Number.parseFloat(getComputedStyle(document.documentElement).scrollPaddingBottom) || 0;
  return { top: Math.max(top, 0), bottom: Math.min(bottom, innerHeight - bottomBar) };
}

function isInView(list: HTMLElement, row: Element): boolean {
  const [view, { top, bottom }] = [viewOf(list), row.getBoundingClientRect()];
  return top >= view.top && bottom <= view.bottom;
}

interface ListState {
  isGrowing: boolean;
  isReading: boolean;
  /** Its field is above the list, so the place waits until the mail is open. */
  awaitsPassphrase: boolean;
}

/** Notes the row that the reader scrolls to, and returns to the noted row after a reload or a thread. */
export function useKeptScroll(
  list: RefObject<HTMLElement | null>,
  rows: RowMark[],
  { isGrowing, isReading, awaitsPassphrase }: ListState,
): void {
  const { row } = usePlace();
  const at = rows.findIndex(({ id }) => id === row?.id);
  const returning = useRef<"after a load" | "from a thread" | null>(
    row && !awaitsPassphrase ? "after a load" : null,
  );
  const wasReading = useRef(isReading);

  useLayoutEffect(() => {
    if (wasReading.current && !isReading) returning.current = "from a thread";
    wasReading.current = isReading;
    // A row that has been deleted is stood in for by the next older one.
    const nearest = at < 0 && row ? rows.findIndex(({ received_at }) => received_at < row.received_at) : at;
    const item = list.current?.children[nearest];
    if (!returning.current || !list.current?.checkVisibility() || (!item && isGrowing)) return;
    if (item && !isInView(list.current, item)) item.scrollIntoView({ block: "center" });
    if (returning.current === "from a thread") item?.querySelector("a")?.focus({ preventScroll: true });
    returning.current = null;
  }, [list, rows, row, at, isGrowing, isReading]);

  useEffect(() => {
    if (awaitsPassphrase) return;
    let timer: ReturnType<typeof setTimeout> | undefined;
    function note(): void {
      const shown = list.current;
      if (returning.current || !shown?.checkVisibility()) return;
      const items = [...shown.children];
      const noted = items[at];
      if (noted && isInView(shown, noted)) return;
      const { top, bottom } = viewOf(shown);
      const middle =
        rows[items.findIndex((item) => item.getBoundingClientRect().bottom > (top + bottom) / 2)];
      // At the top, the place is whatever is newest.
      const isAtTop = shown.getBoundingClientRect().top >= top;
      changePlace({ row: middle && !isAtTop ? markOf(middle) : undefined });
    }
    function onScroll({ target }: Event): void {
      if (!(target instanceof Node && target.contains(list.current))) return;
      clearTimeout(timer);
      timer = setTimeout(note, PAUSE_MS);
    }
    addEventListener("scroll", onScroll, { capture: true, passive: true });
    return () => {
      clearTimeout(timer);
      removeEventListener("scroll", onScroll, { capture: true });
    };
  }, [list, rows, at, awaitsPassphrase]);
}
