import { once } from "node:events";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { onTestFinished } from "vitest";

/** A web server on loopback for the length of one test. It records each call, and answers as `respond` does. */
export async function startReceiver(respond = (response) => response.end()) {
  const receiver = { calls: [], connections: 0, respond };
  const server = createServer(async (request, response) => {
    const bytes = await buffer(request);
    const call = { path: request.url, headers: request.headers, body: bytes.toString(), bytes };
    receiver.calls.push(call);
    receiver.respond(response, call);
  }).on("connection", () => receiver.connections++);
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  const { port } = server.address();
  return Object.assign(receiver, { port, url: `http://127.0.0.1:${port}` });
}
