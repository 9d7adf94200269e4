// An answer of server-sent events.
import { toUtf8 } from "@agentmail/crypto";
import { MailError } from "@agentmail/protocol";
import type { Relay } from "../relay.ts";
import { logOf } from "./observe.ts";
import { writeInTime } from "./write-in-time.ts";

export const STREAM_HEADERS = {
  "content-type": "text/event-stream",
  "cache-control": "no-cache, no-transform",
  "x-accel-buffering": "no",
};

/** Keeps proxies from closing a quiet stream. */
export const HEARTBEAT = ":\n\n";
export const HEARTBEAT_MS = 15_000;

/** The signal aborts when the reader has gone. A fault ends the stream, and its reader connects again. */
export function eventStream(
  relay: Relay,
  request: Request,
  produce: (signal: AbortSignal) => AsyncIterable<string>,
  headers = STREAM_HEADERS,
): Response {
  const { readable, writable } = new TransformStream<Uint8Array>();
  const writer = writable.getWriter();
  const gone = new AbortController();
  writer.closed.catch(() => gone.abort());
  async function pump(): Promise<void> {
    try {
      for await (const text of produce(gone.signal)) if (!(await writeInTime(writer, toUtf8(text)))) break;
    } catch (error) {
      if (!(error instanceof MailError)) logOf(relay, request).fault("stream.failed", error);
    }
    writer.close().catch(() => {});
  }
  const pumping = pump();
  relay.outlastAnswer?.(pumping);
  return new Response(readable, { headers });
}
