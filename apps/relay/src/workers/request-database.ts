// On Workers a connection belongs to the request that opened it, while the relay and its routes outlive requests.
import { AsyncLocalStorage } from "node:async_hooks";
import type { Database } from "@agentmail/db";
import { connectToPostgres } from "@agentmail/db/postgres";

/** A Worker may have six connections open, and Hyperdrive does the real pooling. */
const CONNECTIONS = 3;

const current = new AsyncLocalStorage<{ db: Database; chores: Map<string, () => Promise<void>> }>();

/** Stands for the database of whichever request is using it. */
export const requestDatabase = new Proxy({} as Database, {
  get(_, name) {
    const db = current.getStore()?.db;
    if (!db) throw new Error("expected to be within a request");
    const value: unknown = Reflect.get(db, name);
    return typeof value === "function" ? value.bind(db) : value;
  },
});

/** Runs once for each name, when the present request has its answer and before its connections close. */
export function afterAnswer(name: string, chore: () => Promise<void>): void {
  current.getStore()?.chores.set(name, chore);
}

/** Returns the work's result, and a promise of its connections' end. Nothing connects until a query is made. */
export function withDatabase<Result>(url: string, work: () => Promise<Result>) {
  const { db, close } = connectToPostgres(url, { max: CONNECTIONS });
  const request = { db, chores: new Map<string, () => Promise<void>>() };
  const result = current.run(request, work);
  // A chore may add another.
  async function doChores(): Promise<void> {
    while (request.chores.size > 0) {
      const chores = [...request.chores.values()];
      request.chores.clear();
      await Promise.allSettled(chores.map((chore) => chore()));
    }
  }
  const finish = () => current.run(request, () => doChores().then(close, close));
  return { result, closed: result.then(finish, finish) };
}
