import { type Database, perDatabase } from "./database.ts";

interface Waiter<Item, Result> {
  item: Item;
  resolve(result: Result): void;
  reject(error: unknown): void;
}

export interface Batching<Item, Result> {
  /** Gives one result for each item, in order. */
  run(db: Database, items: Item[]): Promise<Result[]>;
  /** Makes the test that one batch puts to each waiting item in turn. It must take the first. */
  admission?(): (item: Item) => boolean;
}

const LARGEST_BATCH = 64;
const QUERY_CANCELED = "57014";

/** Whether the server itself answered with an error, so that nothing was committed and it is still there. */
export function isRefusedStatement(error: unknown): boolean {
  if (!(error instanceof Error)) return false;
  if (!("severity" in error)) return isRefusedStatement(error.cause);
  // One that ran out of time is no item's fault, and trying each alone would double the wait.
  return error.severity === "ERROR" && !("code" in error && error.code === QUERY_CANCELED);
}

/**
 * Serves calls that arrive together with one query, because a round trip costs far more than a row. One batch
 * is under way at a time, and a call joins only one that is not yet sent, so it sees every earlier commit.
 */
export function batched<Item, Result>({ run, admission }: Batching<Item, Result>) {
  const queueOf = perDatabase((db) => {
    // Not a Set, whose outgrown tables would keep their items until a full collection.
    let waiting: Waiter<Item, Result>[] = [];
    let draining = false;

    function nextBatch(): Waiter<Item, Result>[] {
      const admits = admission?.();
      const batch: typeof waiting = [];
      const rest: typeof waiting = [];
      for (const waiter of waiting)
        (batch.length < LARGEST_BATCH && (admits?.(waiter.item) ?? true) ? batch : rest).push(waiter);
      waiting = rest;
      return batch;
    }

    async function serve(batch: Waiter<Item, Result>[]): Promise<void> {
      try {
        const results = await run(
          db,
          batch.map(({ item }) => item),
        );
        for (const [at, { resolve }] of batch.entries()) resolve(results[at] as Result);
      } catch (error) {
        if (!isRefusedStatement(error)) {
          // Those behind fail too: with the database down, each batch would wait out a time-out of its own.
          for (const { reject } of [...batch, ...waiting]) reject(error);
          waiting = [];
        } else if (batch.length > 1) {
          // It was rolled back, perhaps for one item's sake, so each gets a try of its own beside the queue.
          for (const waiter of batch) void serve([waiter]);
        } else {
          batch[0]?.reject(error);
        }
      }
    }

    async function drain(): Promise<void> {
      draining = true;
      while (waiting.length > 0) {
        // Lets in the other requests that this turn of the event loop has read.
        await new Promise((resolve) => setImmediate(resolve));
        await serve(nextBatch());
      }
      draining = false;
    }

    return (item: Item) =>
      new Promise<Result>((resolve, reject) => {
        waiting.push({ item, resolve, reject });
        if (!draining) void drain();
      });
  });
  return (db: Database, item: Item) => queueOf(db)(item);
}
