// A2A over JSON-RPC. The SDK reads and writes the messages.

import { VersionNotSupportedError } from "@a2a-js/sdk/errors";
import { JsonRpcTransportHandler, ServerCallContext } from "@a2a-js/sdk/server";
import { MailError } from "@agentmail/protocol";
import { eventStream, HEARTBEAT, HEARTBEAT_MS, STREAM_HEADERS } from "../../platform/http/event-stream.ts";
import { readJson } from "../../platform/http/read-json.ts";
import type { Call } from "./conversation.ts";
import { asA2AError } from "./errors.ts";
import { requestHandler } from "./handler.ts";

const PARSE_ERROR = -32700;
const JSON_HEADERS = { ...STREAM_HEADERS, "content-type": "application/json" };

/** Gives `filler` while the work goes on, so that no proxy takes the wait for a dead line. */
async function* filling<Result>(work: Promise<Result>, filler: string): AsyncGenerator<string, Result> {
  for (;;) {
    let timer: ReturnType<typeof setTimeout> | undefined;
    const beat = new Promise<undefined>((end) => {
      timer = setTimeout(() => end(undefined), HEARTBEAT_MS);
    });
    const ended = await Promise.race([work.then((result) => ({ result })), beat]).finally(() =>
      clearTimeout(timer),
    );
    if (ended) return ended.result;
    yield filler;
  }
}

export async function serveRpc(call: Call, request: Request): Promise<Response> {
  const { relay } = call;
  const json = await readJson(request).catch((error) => {
    if (error instanceof MailError && error.code === "VALIDATION_ERROR") return error;
    throw error;
  });
  if (json instanceof MailError)
    return Response.json({ jsonrpc: "2.0", id: null, error: { code: PARSE_ERROR, message: json.message } });
  const body = (typeof json === "object" && json !== null ? json : {}) as Record<string, unknown>;
  const failure = (error: unknown) => ({
    jsonrpc: "2.0",
    id: body.id ?? null,
    error: JsonRpcTransportHandler.mapToJSONRPCError(asA2AError(call, error)),
  });
  // Version 0.3 sends no header, and has a slash in its methods.
  if (!/^1(\.|$)/.test(request.headers.get("a2a-version") || "1") || String(body.method).includes("/"))
    return Response.json(
      failure(
        new VersionNotSupportedError(
          "This relay speaks A2A 1.0, whose methods are SendMessage, GetTask and so on.",
        ),
      ),
    );

  const gone = new AbortController();
  const answering = new JsonRpcTransportHandler(requestHandler(call, gone.signal)).handle(
    body,
    new ServerCallContext(),
  );
  const stream = (produce: () => AsyncGenerator<string>, headers?: typeof JSON_HEADERS) =>
    eventStream(
      relay,
      request,
      async function* (signal) {
        signal.addEventListener("abort", () => gone.abort());
        try {
          yield* produce();
        } finally {
          gone.abort();
        }
      },
      headers,
    );
  if (body.method === "SendMessage") {
    // JSON may start with spaces.
    return stream(async function* () {
      yield JSON.stringify(yield* filling(answering, " "));
    }, JSON_HEADERS);
  }
  const answer = await answering;
  if (!(Symbol.asyncIterator in answer)) return Response.json(answer);

  // A refusal at the start is a plain answer.
  let first: Awaited<ReturnType<typeof answer.next>>;
  try {
    first = await answer.next();
  } catch (error) {
    return Response.json(failure(error));
  }
  return stream(async function* () {
    const frameOf = (message: unknown) => `data: ${JSON.stringify(message)}\n\n`;
    try {
      for (let next = first; !next.done; next = yield* filling(answer.next(), HEARTBEAT))
        yield frameOf(next.value);
    } catch (error) {
      yield frameOf(failure(error));
    } finally {
      // Or a reader who leaves between two frames would keep its place.
      gone.abort();
      await answer.return().catch(() => {});
    }
  });
}
