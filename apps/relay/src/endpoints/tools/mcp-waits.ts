// Waits over MCP. The SDK checks the call and frames an empty result, and the wait then runs without it: its objects for
// one request would double what a waiter costs.

import { toUtf8 } from "@agentmail/crypto";
import { LIMITS } from "@agentmail/protocol";
import { STREAM_HEADERS } from "../../platform/http/event-stream.ts";
import type { ToolCaller } from "./hosted-tools.ts";
import { toolResult } from "./tool-server.ts";

/** Spread, so that waiters which came together are not all written to at once. */
const progressInterval = () => 15 + Math.random() * 10;

export const eventOf = (message: unknown) => `event: message\ndata: ${JSON.stringify(message)}\n\n`;

export interface WaitCall {
  id: string | number;
  args: unknown;
  progressToken: string | number | undefined;
}

/** One HTTP request's waits, of which a batch may have several, and the SDK's answer that their results belong in. */
export interface HeldAnswer {
  apiKeyId: string;
  call: ToolCaller;
  waits: WaitCall[];
  answer: unknown;
}

const keyOf = (apiKeyId: string, id: unknown) => `${apiKeyId} ${JSON.stringify(id)}`;

type Incoming = { method?: unknown; params?: { requestId?: unknown } } | null;
const isCancellation = (message: Incoming) => message?.method === "notifications/cancelled";

/** The SDK would never answer a batch that cancels a call of its own. */
export function withoutCancellations(body: unknown): unknown {
  if (!Array.isArray(body) || body.every(isCancellation)) return body;
  return body.filter((message) => !isCancellation(message));
}

export class OpenWaits {
  /**
   * By credential and request id. Clients before 2026-07-28 cancel with a request of its own, and leave the first one open.
   * If two clients with one key use the same id, both waits end, the other as a time-out does.
   */
  private readonly open = new Map<string, AbortController[]>();

  cancelAsAsked(apiKeyId: string, body: unknown): void {
    for (const message of ([body].flat() as Incoming[]).filter(isCancellation)) {
      for (const ending of this.open.get(keyOf(apiKeyId, message?.params?.requestId)) ?? []) ending.abort();
    }
  }

  /** The whole answer, for a client that gets no progress. */
  complete(held: HeldAnswer, gone: AbortSignal): Promise<unknown> {
    const ending = new AbortController();
    if (gone.aborted) ending.abort();
    gone.addEventListener("abort", () => ending.abort());
    return this.fill(held, LIMITS.silentWaitSeconds, ending);
  }

  /** Progress, and then the answer. The stream is cancelled when the client goes away. */
  stream(held: HeldAnswer): Response {
    const ending = new AbortController();
    let timer: ReturnType<typeof setInterval> | undefined;
    let cancelled = false;
    const body = new ReadableStream<Uint8Array>({
      start: (events) => {
        const send = (message: unknown) => cancelled || events.enqueue(toUtf8(eventOf(message)));
        const seconds = progressInterval();
        let progress = 0;
        function report(): void {
          // A client that has stopped reading is not written more.
          if ((events.desiredSize ?? 0) <= 0) return;
          for (const { progressToken } of held.waits) {
            if (progressToken === undefined) continue;
            send({ jsonrpc: "2.0", method: "notifications/progress", params: { progressToken, progress } });
          }
          progress += Math.round(seconds);
        }
        report();
        timer = setInterval(report, seconds * 1000);
        void this.fill(held, LIMITS.longestWaitSeconds, ending).then((answer) => {
          clearInterval(timer);
          for (const message of [answer].flat()) send(message);
          if (!cancelled) events.close();
        });
      },
      cancel() {
        cancelled = true;
        ending.abort();
      },
    });
    return new Response(body, { headers: STREAM_HEADERS });
  }

  /** Never rejects, because a tool's call does not. */
  private async fill(
    { apiKeyId, call, waits, answer }: HeldAnswer,
    longestSeconds: number,
    ending: AbortController,
  ) {
    const messages = [answer].flat() as { id?: unknown; result?: object }[];
    const run = async ({ id, args }: WaitCall) => {
      const key = keyOf(apiKeyId, id);
      this.open.set(key, [...(this.open.get(key) ?? []), ending]);
      const reply = await call("wait_for_mail", args, { longestSeconds, signal: ending.signal });
      const others = this.open.get(key)?.filter((other) => other !== ending) ?? [];
      if (others.length > 0) this.open.set(key, others);
      else this.open.delete(key);
      Object.assign(messages.find((message) => message.id === id)?.result ?? {}, toolResult(reply));
    };
    await Promise.all(waits.map(run));
    return answer;
  }
}
