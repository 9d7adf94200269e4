// For a client that can only start a program, or whose settings must hold no key. Messages pass unchanged.
import {
  INTERNAL_ERROR,
  isJSONRPCRequest,
  type JSONRPCErrorResponse,
  type JSONRPCMessage,
  type RequestId,
  SdkHttpError,
  StreamableHTTPClientTransport,
} from "@modelcontextprotocol/client";
import { StdioServerTransport } from "@modelcontextprotocol/server/stdio";
import type { RelayAccess } from "./access.ts";
import { causeOf } from "./wake.ts";

type Failure = JSONRPCErrorResponse["error"];

const internal = (message: string): Failure => ({ code: INTERNAL_ERROR, message });

function explain(url: string, error: unknown): Failure {
  if (!(error instanceof SdkHttpError))
    return internal(`No relay answers at ${url} (${causeOf(error as Error)}).`);
  try {
    const refusal = JSON.parse(String(error.data.text)).error;
    // A client acts on MCP's own codes, such as that for a method which the relay lacks.
    return typeof refusal.code === "number" ? refusal : internal(`${refusal.code}: ${refusal.message}`);
  } catch {
    return internal(`${url} answered with HTTP ${error.status}, and not as a relay does.`);
  }
}

export async function proxyTo({ url, credential }: RelayAccess): Promise<void> {
  const client = new StdioServerTransport();
  const relay = new StreamableHTTPClientTransport(new URL(`${url}/mcp`), {
    requestInit: { headers: { authorization: `Bearer ${credential}` } },
  });
  const open = new Map<RequestId, AbortController>();

  /** It fails only when the client has gone. */
  const answer = (message: JSONRPCMessage) => void client.send(message).catch(() => {});

  function fail(id: RequestId, error: Failure): void {
    if (open.delete(id)) answer({ jsonrpc: "2.0", id, error });
  }

  client.onmessage = (message: JSONRPCMessage) => {
    if (isJSONRPCRequest(message)) {
      const call = new AbortController();
      open.set(message.id, call);
      const onRequestStreamEnd = () =>
        fail(message.id, internal(`The relay at ${url} broke off its answer.`));
      relay
        .send(message, { requestSignal: call.signal, onRequestStreamEnd })
        .catch((error) => fail(message.id, explain(url, error)));
    } else if ("method" in message && message.method === "notifications/cancelled") {
      // The relay keeps no sessions, so only hanging up ends a wait there.
      const id = message.params?.requestId as RequestId;
      open.get(id)?.abort();
      open.delete(id);
    } else {
      relay.send(message).catch(() => {});
    }
  };
  relay.onmessage = (message) => {
    if (!("method" in message) && message.id !== undefined) open.delete(message.id);
    const agreed = "result" in message && message.result.protocolVersion;
    if (typeof agreed === "string") relay.setProtocolVersion(agreed);
    answer(message);
  };
  process.stdin.once("end", () => relay.close());
  await relay.start();
  await client.start();
}
