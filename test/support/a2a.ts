// The official A2A client, and what it is given to send.
import { randomUUID } from "node:crypto";
import { SendMessageRequest, Task } from "@a2a-js/sdk";
import { ClientFactory, DefaultAgentCardResolver, JsonRpcTransportFactory } from "@a2a-js/sdk/client";

/** `request` takes a path. */
export function a2aClient(request, { apiKey }, { handle }) {
  const fetchImpl = (address, init = {}) =>
    request(new URL(address).pathname, {
      ...init,
      headers: { ...init.headers, authorization: `Bearer ${apiKey}` },
    });
  const factory = new ClientFactory({
    transports: [new JsonRpcTransportFactory({ fetchImpl })],
    cardResolver: new DefaultAgentCardResolver({ fetchImpl }),
  });
  return factory.createFromUrl(`http://relay.example/a2a/${handle}/`);
}

export const saying = (parts, message = {}, configuration = {}) =>
  SendMessageRequest.fromJSON({
    message: {
      messageId: randomUUID(),
      role: "ROLE_USER",
      parts: typeof parts === "string" ? [{ text: parts }] : parts,
      ...message,
    },
    configuration,
  });

export const AT_ONCE = { returnImmediately: true };

export const stateOf = (task) => Task.toJSON(task).status.state.replace("TASK_STATE_", "");
