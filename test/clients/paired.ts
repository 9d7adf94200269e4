// Machines that are paired by the built command, and reach the relay through a tap.
import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { expect, onTestFinished } from "vitest";
import { NO_KEYRING } from "../support/in-process.ts";
import { BUILT_COMMAND, cleanEnvironment } from "../support/processes.ts";
import { newMachine } from "./machine.ts";

/** Records all traffic, and plays a dishonest relay where `rewrite` has an operation's name. `reroute` changes paths. */
export async function startTap(relay) {
  const tap = { traffic: [], rewrite: {} };
  const server = createServer(async (request, response) => {
    const body = (await text(request)) || undefined;
    const leaving = new AbortController();
    response.on("close", () => leaving.abort());
    const init = {
      method: request.method,
      headers: { authorization: request.headers.authorization ?? "" },
      body,
      signal: leaving.signal,
    };
    const answer = await fetch(`${relay.url}${tap.reroute?.(request.url) ?? request.url}`, init).catch(
      () => null,
    );
    if (!answer) return response.destroy();
    const reply = await answer.json();
    const isPost = request.url.startsWith("/v1/post/");
    const rewrite = tap.rewrite[request.url.split("/").at(-1)];
    const rewritten = rewrite && (await rewrite(isPost ? reply.result : reply, JSON.parse(body)));
    const sent = JSON.stringify(rewrite ? (isPost ? { result: rewritten } : rewritten) : reply);
    tap.traffic.push({ path: request.url, headers: request.rawHeaders, body, sent });
    response.writeHead(rewrite ? 200 : answer.status).end(sent);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  return Object.assign(tap, { url: `http://127.0.0.1:${server.address().port}` });
}

let made = 0;

export async function pairedMachine(
  relay,
  { url = relay.url, flags = ["--key-file", "key"], env, makeCode } = {},
) {
  const machine = newMachine(relay);
  Object.assign(machine.env, NO_KEYRING, env);
  const handle = `local-${++made}`;
  const person = await relay.person(handle);
  const pairing = await (makeCode ?? ((order) => person.ok("POST", "/pairings", order)))({ handle }, person);
  const paired = await machine.json(["pair", pairing.code, "--url", url, ...flags]);
  expect(paired.fingerprint, JSON.stringify(paired)).toBe(
    (await person.ok("GET", `/pairings/${pairing.id}`)).fingerprint,
  );
  return Object.assign(machine, paired, { handle, person });
}

/** `agentmail mcp` under the official client. Gives the way to call a tool. */
export async function serveMcp(machine, { mode = "auto", launch, env } = {}) {
  const [command, ...args] = launch ?? [...BUILT_COMMAND, "mcp"];
  const client = new Client({ name: "test", version: "1" }, { versionNegotiation: { mode } });
  await client.connect(
    new StdioClientTransport({
      command,
      args,
      cwd: machine.home,
      env: cleanEnvironment({ ...machine.env, ...env }),
    }),
  );
  onTestFinished(() => client.close());
  async function call(name, args = {}, options) {
    const { result, error } = JSON.parse(
      (await client.callTool({ name, arguments: args }, options)).content[0].text,
    );
    return result ?? { error };
  }
  const send = (to, more) =>
    call("send_message", { to: to.handle ?? to, subject: "A subject", body: "A body", ...more });
  return Object.assign(call, { client, send });
}
