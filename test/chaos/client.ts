// A careful client: after a doubtful answer, or none, it repeats its request, at the next relay.
import { setTimeout as delay } from "node:timers/promises";
import { type AnyToolName, type ErrorBody, MailError, type ResultOf } from "@agentmail/protocol";
import type { Person } from "../support/passkey-holder.ts";

const TIMEOUT_MS = 60_000;
/** A call that a killed bridge had taken is otherwise answered only after 45 seconds. */
const BRIDGE_TIMEOUT_MS = 5_000;
const RETRY_MS = 100;
const DOUBTFUL = ["UNAVAILABLE", "BRIDGE_OFFLINE", "RATE_LIMITED"];

/** A held action has failed, and is certain to have done nothing. */
export const isUsedUp = (error: unknown) =>
  error instanceof MailError && /(This request is used up|can have it tried again)\.$/.test(error.message);

export const isDoubtful = (error: unknown) =>
  error instanceof MailError && DOUBTFUL.includes(error.code) && !isUsedUp(error);

/** `signal` ends every retry. */
export function clientOf(urls: string[], signal: AbortSignal) {
  let turn = 0;

  async function attempt<Reply>(path: string, init: RequestInit, timeoutMs = TIMEOUT_MS) {
    signal.throwIfAborted();
    const url = `${urls[turn++ % urls.length]}${path}`;
    const answer = await fetch(url, { ...init, signal: AbortSignal.timeout(timeoutMs) })
      .then(async (response) => ({
        headers: response.headers,
        reply: (await response.json()) as Reply & { error?: ErrorBody },
      }))
      .catch(() => {
        throw new MailError("UNAVAILABLE", "No answer came.");
      });
    if (answer.reply.error) throw MailError.from(answer.reply.error);
    return answer;
  }

  async function insist<Reply>(request: () => Promise<Reply>): Promise<Reply> {
    for (;;) {
      try {
        return await request();
      } catch (error) {
        if (!isDoubtful(error)) throw error;
        await delay(RETRY_MS, undefined, { signal });
      }
    }
  }

  return {
    person(headers: Record<string, string> = {}): Person {
      let cookie = "";
      return {
        async ok<Reply>(method: string, path: string, body?: object, more?: Record<string, string>) {
          const init = { method, headers: { cookie, ...headers, ...more }, body: JSON.stringify(body) };
          const answer = await insist(() =>
            attempt<Reply>(path.startsWith("/v1/") ? path : `/v1/account${path}`, init),
          );
          cookie = answer.headers.get("set-cookie")?.split(";")[0] ?? cookie;
          return answer.reply;
        },
      };
    },

    caller(apiKey: string) {
      async function once<Name extends AnyToolName>(tool: Name, args: object) {
        const init = { method: "POST", headers: { "x-api-key": apiKey }, body: JSON.stringify(args) };
        const timeoutMs = tool === "send_mail" ? BRIDGE_TIMEOUT_MS : undefined;
        return (await attempt<{ result: ResultOf<Name> }>(`/v1/tools/${tool}`, init, timeoutMs)).reply.result;
      }
      return {
        once,
        call: <Name extends AnyToolName>(tool: Name, args: object) => insist(() => once(tool, args)),
      };
    },
  };
}

type Client = ReturnType<typeof clientOf>;
export type Caller = ReturnType<Client["caller"]>;
