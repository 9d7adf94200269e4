// What oversized and unfinished requests cost a relay with a 256 MB heap, and what another account's calls take meanwhile.
// It reads /proc, so it needs Linux.

import { readFileSync } from "node:fs";
import { connect } from "node:net";
import { setTimeout as delay } from "node:timers/promises";
import { LIMITS, wirePath } from "@agentmail/protocol";
import { median, megabytes, timed } from "./measures.ts";
import { onPostgres } from "./on-postgres.ts";
import { benchSettings, createAgents, startMeasuredRelay } from "./relay.ts";

const RUNS = 5;
const UNFINISHED = 120;
const ROOM = LIMITS.requestBytes - 1_000;

const repeated = (item: string, bytes = ROOM) =>
  Array(Math.floor(bytes / (item.length + 1)))
    .fill(item)
    .join();
const mail = (more: string) => `{"to":"echo","subject":"s","body":"b",${more}}`;
const rpc = (method: string, params: string) =>
  `{"jsonrpc":"2.0","id":1,"method":"${method}","params":${params}}`;
const zeros = mail(`"attachments":[${repeated("0")}]`);
const icons = (bytes: number) =>
  rpc(
    "initialize",
    `{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"a","version":"1","icons":[${repeated("{}", bytes)}]}}`,
  );
const SEND = "/v1/tools/send_message";

const OVERSIZED: Record<string, [path: string, body: string]> = {
  "a million attachments": [SEND, zeros],
  "the same over MCP": ["/mcp", rpc("tools/call", `{"name":"send_message","arguments":${zeros}}`)],
  "a list as a JSON string": [SEND, mail(`"attachments":"[${repeated("{}")}]"`)],
  "nesting in a JSON string": [SEND, mail(`"attachments":"${"[".repeat(ROOM / 2)}${"]".repeat(ROOM / 2)}"`)],
  "a comma-separated string": [SEND, mail(`"cc":"${repeated("a")}"`)],
  "150,000 keys": [SEND, mail(Array.from({ length: 150_000 }, (_, at) => `"k${at}":0`).join())],
  "ids for the post office": [wirePath("post", "fetch_bodies"), `{"ids":[${repeated("0")}]}`],
  "an MCP batch": ["/mcp", `[${repeated("{}")}]`],
  "icons in MCP's initialize": ["/mcp", icons(ROOM)],
  "1,900 such icons": ["/mcp", icons(5_700)],
};

/** Linux counts it in hundredths of a second. */
function cpuMs(pid: number): number {
  const [user, system] = readFileSync(`/proc/${pid}/stat`, "utf8").split(" ").slice(13, 15);
  return 10 * (Number(user) + Number(system));
}

await onPostgres(async (url, undo) => {
  const env = benchSettings(url, undo, { NODE_OPTIONS: "--max-old-space-size=256" });
  let keys: string[] | undefined;
  async function freshRelay() {
    const relay = await startMeasuredRelay(env, undo);
    keys ??= await createAgents(relay.url, env, 1 + UNFINISHED);
    const [bystander = "", ...callers] = keys;
    async function post(path: string, body: string, key = callers[0] ?? "") {
      const headers = { "x-api-key": key, "content-type": "application/json" };
      const response = await fetch(`${relay.url}${path}`, { method: "POST", headers, body });
      return { status: response.status, bytes: (await response.text()).length };
    }
    const otherCall = () => post("/v1/tools/whois", "{}", bystander);
    await otherCall();
    await post("/mcp", rpc("ping", "{}"));
    return { ...relay, callers, post, otherCall, idle: megabytes(relay.pid, "VmRSS") };
  }

  const oversized: Record<string, object> = {};
  for (const [name, [path, body]] of Object.entries(OVERSIZED)) {
    const { post, pid, idle, stop } = await freshRelay();
    try {
      const cpuBefore = cpuMs(pid);
      const times: number[] = [];
      while (times.length < RUNS) times.push(await timed(() => post(path, body)));
      const cpu = (cpuMs(pid) - cpuBefore) / RUNS;
      const answer = await post(path, body);
      oversized[name] = {
        ms: Math.round(median(times)),
        "CPU ms": Math.round(cpu),
        "MB more": megabytes(pid, "VmHWM") - idle,
        ...answer,
      };
    } catch {
      oversized[name] = { status: "no answer" };
    }
    await stop("SIGKILL");
  }
  console.table(oversized);

  const unfinished: Record<string, object> = {};
  const start = Buffer.from(`{"token":"${"x".repeat(ROOM)}`);
  for (const [name, path, accounts] of [
    ["no credential", "/v1/sign-in/link", 0],
    ["one account", SEND, 1],
    ["an account each", SEND, UNFINISHED],
  ] as const) {
    const { port, callers, pid, idle, otherCall, stop } = await freshRelay();
    const sockets = Array.from({ length: UNFINISHED }, (_, at) => {
      const key = accounts ? `x-api-key: ${callers[at % accounts]}\r\n` : "";
      const socket = connect(Number(port), "127.0.0.1").on("error", () => {});
      socket.write(
        `POST ${path} HTTP/1.1\r\nhost: localhost\r\n${key}content-length: ${LIMITS.requestBytes}\r\n\r\n`,
      );
      socket.resume().write(start);
      return socket;
    });
    const open = () => sockets.filter((socket) => !socket.destroyed).length;
    await delay(10_000);
    const early = { "open at 10 s": open(), "other's call, ms": Math.round(await timed(otherCall)) };
    for (let seconds = 10; seconds < 90 && open() > 0; seconds++) await delay(1_000);
    unfinished[name] = { "MB more": megabytes(pid, "VmHWM") - idle, ...early, "open at 90 s": open() };
    for (const socket of sockets) socket.destroy();
    await stop("SIGKILL");
  }
  console.table(unfinished);
});
