// A language model's provider on a loopback port, which plays scripted replies and faults.
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { DIALECTS } from "./model-dialects.ts";

export const MODEL_KEY = "sk-the-stand-ins-key";

/** As the providers do, it takes no history in which a call lacks its result, or a result its call. */
function isPaired(history) {
  const idsOf = (field) => history.flatMap((entry) => entry[field] ?? []).join();
  return idsOf("call") === idsOf("answers");
}

/**
 * Each request takes the next of `script`, or what that gives if it is a function of the request:
 * - `{ text, calls }` is a reply. `text` may be a list of pieces; a call is `[name, arguments or raw JSON]`.
 * - With `fault`, it has no ending: "truncated", "cut", "cut in a call", "garbled", "error" or "stalled".
 * - With `until`, its ending waits for that promise. With `isTooLong`, it ends at the length limit.
 * - `{ status, message, code, headers }` is a refusal.
 */
/** A picture, or a word about one, may follow a result's JSON. */
const firstLineOf = (result) => (result[0].text ?? result).split("\n")[0];

export async function startModel(...script) {
  const model = { script, requests: [], impatient: 0, hangUps: 0 };
  let callsMade = 0;
  let throttledUntil = 0;

  async function play(response, dialect, { text = [], calls = [], fault, until, ...more }) {
    const { body, ending } = dialect.stream({
      ...more,
      pieces: [text].flat(),
      calls: calls.map(([name, args = {}]) => ({
        id: `call_${++callsMade}`,
        name,
        json: typeof args === "string" ? args : JSON.stringify(args),
      })),
    });
    response.writeHead(200, { "content-type": "text/event-stream" });
    for (const event of fault === "cut in a call" ? body.slice(0, -2) : body)
      await new Promise((written) => response.write(event, written));
    await until;
    if (fault === "stalled") response.on("close", () => model.hangUps++);
    else if (fault?.startsWith("cut")) response.socket.end();
    else if (fault === "garbled") response.end(['data: {"text": "garbled words\n\n', ...ending].join(""));
    else if (fault === "error") response.end(dialect.streamError("It fell over"));
    else response.end(fault === "truncated" ? "" : ending.join(""));
  }

  const server = createServer(async (incoming, response) => {
    const dialect = DIALECTS[incoming.url];
    if (!dialect) return response.writeHead(404).end("404 page not found");
    const body = await json(incoming);
    const request = { ...dialect.read(body), body, path: incoming.url, key: dialect.keyOf(incoming.headers) };
    request.results = request.history.flatMap(({ result }) =>
      result ? [JSON.parse(firstLineOf(result))] : [],
    );
    model.requests.push(request);
    if (Date.now() < throttledUntil) model.impatient++;

    function refuse({ status, message = "Refused.", code = "error", headers = {} }) {
      // A timer may fire a moment before the wall clock agrees.
      throttledUntil = Date.now() + Number(headers["retry-after"] ?? 0) * 1000 - 20;
      response.writeHead(status, { "content-type": "application/json", ...headers });
      response.end(JSON.stringify(dialect.error(message, code)));
    }
    if (request.key !== undefined && request.key !== MODEL_KEY)
      return refuse({ status: 401, message: `Incorrect API key: ${request.key}` });
    if (!isPaired(request.history)) return refuse({ status: 400, message: "A tool call has no result." });
    const next = script.shift() ?? { status: 400, message: "The script has ended." };
    // A step that throws ends the chat, where an unanswered request would hang the test.
    const step = await Promise.resolve(request)
      .then(typeof next === "function" ? next : () => next)
      .catch(({ message }) => ({ status: 400, message }));
    return step.status ? refuse(step) : play(response, dialect, step);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const stop = () => void server.close().closeAllConnections();
  onTestFinished(stop);
  return Object.assign(model, { url: `http://127.0.0.1:${server.address().port}/v1`, stop });
}
