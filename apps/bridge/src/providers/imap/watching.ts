// Watches folders: the first few by IDLE, each on a connection of its own, and the rest by polling.

import { backOff } from "@agentmail/protocol";
import pLimit from "p-limit";
import { pause } from "../../platform/loop.ts";
import { ProviderError, unavailable, type Watcher } from "../mail-provider.ts";
import type { Connection } from "./connection.ts";
import type { Dialer } from "./dialer.ts";
import { isRefusal, TooManyConnections } from "./faults.ts";
import type { Folders } from "./folders.ts";
import type { OpenFolder } from "./open-folder.ts";
import type { Pool } from "./pool.ts";

const MOST_IDLING = 3;

async function stateOf(folder: OpenFolder): Promise<string> {
  return `${folder.refOf(await folder.lastUid())} ${folder.exists}`;
}

/** A watcher's own failure must not end the watch, or the process. */
function quietly(call: () => unknown): void {
  (async () => call())().catch(() => {});
}

export function watching(dialer: Dialer, pool: Pool, folders: Folders) {
  const { timing } = dialer;
  const pollInTurn = pLimit(1);
  let idling = 0;
  let noIdleUntil = 0;
  const idlers = new Set<Connection>();
  let gaveWayAt = Number.NEGATIVE_INFINITY;

  // A hint is no use if there is no connection left to fetch the mail with.
  pool.makeRoom = () => {
    if (idlers.size > 0) {
      gaveWayAt = performance.now();
      noIdleUntil = gaveWayAt + timing.crowded;
    }
    for (const connection of idlers) connection.close();
    idlers.clear();
    return performance.now() - gaveWayAt < 5 * timing.makingRoom;
  };

  async function watch(path: string, watcher: Watcher, signal: AbortSignal): Promise<void> {
    /** Null whenever something may have been missed. */
    let state: string | null = null;
    let retries = 0;
    const hint = () => signal.aborted || quietly(() => watcher.onChange());
    function notice(now: string): void {
      if (now !== state) hint();
      state = now;
    }

    async function idle(): Promise<void> {
      const connection = await dialer.connect();
      const hangUp = () => connection.close();
      const since = performance.now();
      signal.addEventListener("abort", hangUp);
      idlers.add(connection);
      try {
        while (connection.has("IDLE") && !signal.aborted) {
          // Opening it anew each time also finds what IDLE kept quiet about, and a folder that was replaced.
          notice(await stateOf(await folders.open(connection, path)));
          const shortestSpell = pause(timing.firstReconnect, signal);
          const wasRefused = await connection.idle(hint).then(
            () => false,
            (error) => isRefusal(error) || Promise.reject(error),
          );
          if (wasRefused) break;
          await shortestSpell;
        }
        if (!signal.aborted) noIdleUntil = Number.POSITIVE_INFINITY;
      } catch (error) {
        // One that gave way has had no trouble.
        if (idlers.has(connection)) throw error;
      } finally {
        idlers.delete(connection);
        signal.removeEventListener("abort", hangUp);
        hangUp();
        // A server that lets us in and throws us out again is backed off from too.
        if (performance.now() - since > timing.longestReconnect) retries = 0;
      }
    }

    async function poll(): Promise<void> {
      const look = () =>
        pool.use("bulk", async (connection) => stateOf(await folders.open(connection, path)));
      notice(await pollInTurn(look));
      retries = 0;
      await pause(timing.poll, signal);
    }

    while (!signal.aborted) {
      const canIdle = idling < MOST_IDLING && performance.now() >= noIdleUntil;
      if (canIdle) idling++;
      try {
        await (canIdle ? idle().finally(() => idling--) : poll());
      } catch (error) {
        if (signal.aborted) return;
        state = null;
        if (canIdle && error instanceof TooManyConnections) {
          noIdleUntil = performance.now() + timing.crowded;
          continue;
        }
        const trouble =
          error instanceof ProviderError
            ? error
            : unavailable("The server's answer made no sense. Watching goes on.");
        quietly(() => watcher.onTrouble(trouble));
        const delay = backOff(retries++, timing.firstReconnect, timing.longestReconnect);
        await pause(delay * (0.75 + Math.random() / 2), signal);
      }
    }
  }

  return (path: string, watcher: Watcher, signal: AbortSignal) =>
    void watch(path, watcher, AbortSignal.any([signal, dialer.closing]));
}
