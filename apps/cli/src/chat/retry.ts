// Asks the model again when it is busy. Tools run elsewhere, so a retry can repeat none.

import { setTimeout as delay } from "node:timers/promises";
import { backOff } from "@agentmail/protocol";
import { APICallError } from "ai";
import { explainFailure, isOutOfCredit, modelFailure } from "./model-failure.ts";
import { PROVIDERS } from "./providers.ts";
import type { ChatSettings } from "./settings.ts";

const RETRIES = 3;
const LONGEST_WAIT_SECONDS = 60;
const BUSY_STATUSES = new Set([429, 500, 502, 503, 504, 529]);

const isBusy = (error: unknown): error is APICallError =>
  APICallError.isInstance(error) && BUSY_STATUSES.has(error.statusCode ?? 0) && !isOutOfCredit(error);

/** Retry-After is a number of seconds or a date (RFC 9110, 10.2.3). */
function secondsAsked({ responseHeaders }: APICallError): number | undefined {
  const text = responseHeaders?.["retry-after"] ?? "";
  const seconds = /^\d+(\.\d+)?$/.test(text) ? Number(text) : (Date.parse(text) - Date.now()) / 1000;
  return Number.isNaN(seconds) ? undefined : Math.max(seconds, 0);
}

export async function withRetries<Result>(
  settings: ChatSettings,
  signal: AbortSignal,
  notify: (line: string) => void,
  ask: () => Promise<Result>,
): Promise<Result> {
  for (let retry = 0; ; retry++) {
    try {
      return await ask();
    } catch (error) {
      signal.throwIfAborted();
      if (!isBusy(error) || retry === RETRIES) throw explainFailure(settings, error);
      const seconds = secondsAsked(error) ?? backOff(retry, 2);
      const state = `is ${error.statusCode === 429 ? "limiting requests" : "busy"} (HTTP ${error.statusCode})`;
      const wait = `${Math.ceil(seconds)} s`;
      if (seconds > LONGEST_WAIT_SECONDS) {
        throw modelFailure(settings, `${state}, and asks for a wait of ${wait}. Ask again after that.`);
      }
      notify(`${PROVIDERS[settings.provider].title} ${state}. Trying again in ${wait}.`);
      await delay(Math.ceil(seconds * 1000), undefined, { signal });
    }
  }
}
