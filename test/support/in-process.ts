// Runs the built command inside this process, which saves starting Node and loading the bundle each time.
import { createRequire } from "node:module";
import { Readable, Writable } from "node:stream";
import { BUILT_COMMAND, cleanEnvironment, type Launch, run } from "./processes.ts";

/** They last until a signal, or take over the standard streams. */
const WHOLE_PROCESS = /^(serve|mcp|proxy|bridge run)\b/;
/** Node and the keyring's library read these once. */
const READ_AT_START = /^(NODE_|TZ$|DBUS_SESSION_BUS_ADDRESS$)/;

/** A session bus that is not there, so that no test touches its developer's own keyring. */
export const NO_KEYRING = { DBUS_SESSION_BUS_ADDRESS: "unix:path=/nonexistent" };

type Order = Launch & { signal?: AbortSignal };

let isBusy = false;

function needsProcess(args: readonly string[], { env = {}, signal }: Order): boolean {
  // Scripts and benchmarks run under tsx, which would load the bundle's shared modules twice.
  if (!("__vitest_worker__" in globalThis)) return true;
  const setsStart = Object.entries(env).some(
    ([name, value]) => READ_AT_START.test(name) && value && value !== NO_KEYRING.DBUS_SESSION_BUS_ADDRESS,
  );
  // The default folders follow the home that the bundle was loaded in.
  const movesDefaults = "HOME" in env && !(env.DATA_DIR && env.AGENTMAIL_CONFIG_DIR);
  return isBusy || (!signal && WHOLE_PROCESS.test(args.join(" "))) || setsStart || movesDefaults;
}

/** By Node's own loader: vitest's would transform the whole bundle first. */
const loadBundle = (): typeof import("../../apps/cli/src/command.ts") =>
  createRequire(import.meta.url)("../../dist/command.js");

function recorder() {
  const chunks: Buffer[] = [];
  const stream = new Writable({
    write(chunk, _, done) {
      chunks.push(chunk);
      done();
    },
  });
  return Object.assign(stream, { text: () => Buffer.concat(chunks).toString() });
}

/** Where the process is the thing under test. */
export const runAsProcess = (args: readonly string[], options?: Launch) =>
  run([...BUILT_COMMAND, ...args], options);

/** Runs `agentmail ...` to its end. Commands that overlap, or that need one, get a process of their own. */
export async function runCommand(args: readonly string[], options: Order = {}) {
  const { env, cwd = process.cwd(), input = "", signal } = options;
  if (needsProcess(args, options)) return runAsProcess(args, options);
  isBusy = true;
  try {
    const streams = { stdin: Readable.from([Buffer.from(input)]), stdout: recorder(), stderr: recorder() };
    const place = { env: cleanEnvironment({ ...NO_KEYRING, ...env }), cwd };
    const status = await loadBundle().runCommand(args.map(String), { ...streams, signal }, place);
    return { stdout: streams.stdout.text(), stderr: streams.stderr.text(), status };
  } finally {
    isBusy = false;
  }
}
