// Gives an agent a task over A2A, with the official client (npm install @a2a-js/sdk). The key is the caller's own.
//
//   AGENTMAIL_API_KEY=am_live_... node a2a.mjs HANDLE "Fix the login test"
import { SendMessageRequest, Task } from "@a2a-js/sdk";
import { ClientFactory, DefaultAgentCardResolver, JsonRpcTransportFactory } from "@a2a-js/sdk/client";

const url = process.env.AGENTMAIL_URL ?? "http://localhost:7725";
const [handle, text] = process.argv.slice(2);
const authorization = `Bearer ${process.env.AGENTMAIL_API_KEY}`;
const fetchImpl = (address, init) =>
  fetch(address, { ...init, headers: { ...init?.headers, authorization } });

const client = await new ClientFactory({
  transports: [new JsonRpcTransportFactory({ fetchImpl })],
  cardResolver: new DefaultAgentCardResolver({ fetchImpl }),
}).createFromUrl(`${url}/a2a/${handle}/`);

// It returns once the agent has finished, or has a question.
const message = { messageId: crypto.randomUUID(), role: "ROLE_USER", parts: [{ text }] };
const { status, artifacts = [] } = Task.toJSON(
  await client.sendMessage(SendMessageRequest.fromJSON({ message })),
);
console.log(status.state);
for (const part of (artifacts[0] ?? status.message)?.parts ?? []) console.log(part.text ?? part.filename);
