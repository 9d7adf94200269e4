// A free host puts an idle relay to sleep, and answers for it, slowly or with an error page, while it wakes.

import { setTimeout as delay } from "node:timers/promises";
import { backOff, MailError } from "@agentmail/protocol";
import { printAside } from "../terminal/print.ts";

const LONGEST_WAKING_MS = 150_000;
const GATEWAY_STATUSES = new Set([429, 502, 503, 504]);
const DROPPED = new Set(["TimeoutError", "UND_ERR_SOCKET", "ECONNRESET", "EPIPE"]);

export const causeOf = (error: Error) =>
  (error.cause as NodeJS.ErrnoException | undefined)?.code ?? error.name;

/** Whether the request may have been taken before the connection went. */
export const wasDropped = (error: Error) => DROPPED.has(causeOf(error));

async function isWaking(url: string, signal: AbortSignal): Promise<boolean> {
  try {
    const response = await fetch(`${url}/v1/health`, { redirect: "manual", signal });
    const { status } = ((await response.json().catch(() => null)) ?? {}) as { status?: unknown };
    return status === "starting" || (status !== "unavailable" && GATEWAY_STATUSES.has(response.status));
  } catch (error) {
    return error instanceof Error && wasDropped(error);
  }
}

/** Asks only for health, which is safe to repeat. Any other failure is left for the real request to explain. */
export async function awaitRelay(url: string): Promise<void> {
  const signal = AbortSignal.timeout(LONGEST_WAKING_MS);
  const notice = setTimeout(() => printAside("Waiting for the relay to wake..."), 3_000);
  try {
    for (let retries = 0; await isWaking(url, signal); retries++) {
      if (signal.aborted) {
        throw new MailError(
          "UNAVAILABLE",
          `The relay at ${url} did not wake, and nothing was sent to it. Check its host's log.`,
        );
      }
      await delay(backOff(retries, 250, 5_000));
    }
  } finally {
    clearTimeout(notice);
  }
}
