import {
  A2AError,
  JsonRpcTransportError,
  RequestMalformedError,
  TaskNotCancelableError,
} from "@a2a-js/sdk/errors";
import { toMailError } from "@agentmail/mailbox";
import type { Call } from "./conversation.ts";

/** JSON-RPC leaves this one to the server, and A2A has none for a quota or a block. */
const REFUSED = -32000;

/** The SDK would pass a fault's own message on to the caller. */
export function asA2AError({ caller }: Call, fault: unknown): A2AError {
  if (fault instanceof A2AError) return fault;
  const {
    code,
    message: cause,
    retryAfter,
  } = toMailError(fault, (error) => caller.log.fault("a2a.failed", error));
  const message = `${code}: ${cause}${retryAfter === null ? "" : ` Retry after ${retryAfter} seconds.`}`;
  if (code === "VALIDATION_ERROR" || code === "MESSAGE_TOO_LARGE") return new RequestMalformedError(message);
  if (code === "TASK_CLOSED") return new TaskNotCancelableError(message);
  return new JsonRpcTransportError({ jsonrpc: "2.0", id: null, error: { code: REFUSED, message } });
}
