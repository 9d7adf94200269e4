// The page's end of the worker that holds passphrase keys.

import { type AgentSummary, MailError, MINUTE } from "@agentmail/protocol";
import {
  checkingPasskey,
  createStore,
  type OnProgress,
  passkeyCheck,
  queryClient,
  trustedScript,
} from "../api/index.ts";
import type { Operations } from "./operations.ts";
import type { Answer } from "./worker.ts";
import workerUrl from "./worker.ts?worker&url";

export const IDLE_MINUTES = 15;

const script = trustedScript("keys-worker", workerUrl);

let worker: Worker | undefined;
const unanswered = new Set<(error: Error) => void>();
/** The fingerprint of each agent's keys that are open in this tab. */
const opened = createStore<ReadonlyMap<string, string>>(new Map());

function setOpened(next: ReadonlyMap<string, string>): void {
  const closed = [...opened.get().keys()].filter((handle) => !next.has(handle));
  opened.set(next);
  for (const handle of closed) queryClient.removeQueries({ queryKey: ["mail", handle, "opened"] });
}

/** Ending the worker is the surest way to be rid of the keys in it. */
export function closeAllKeys(): void {
  worker?.terminate();
  worker = undefined;
  const reason = "The part of this page that holds keys has stopped, or could not load. Try again.";
  for (const fail of unanswered) fail(new MailError("UNAVAILABLE", reason));
  unanswered.clear();
  setOpened(new Map());
}

function ask<Name extends keyof Operations>(
  name: Name,
  args: Parameters<Operations[Name]>,
  onProgress?: OnProgress,
) {
  if (!worker) {
    worker = new Worker(script, { type: "module" });
    worker.onerror = closeAllKeys;
  }
  const { port1, port2 } = new MessageChannel();
  worker.postMessage([name, args, passkeyCheck.proof], [port2]);
  return new Promise<Awaited<ReturnType<Operations[Name]>>>((resolve, reject) => {
    unanswered.add(reject);
    port1.onmessage = ({ data }: MessageEvent<Answer>) => {
      if ("progress" in data) return onProgress?.(data.progress);
      unanswered.delete(reject);
      port1.close();
      if ("error" in data) reject(MailError.from(data.error));
      else resolve(data.value as Awaited<ReturnType<Operations[Name]>>);
    };
  });
}

export function inWorker<Name extends keyof Operations>(name: Name, ...args: Parameters<Operations[Name]>) {
  return checkingPasskey(() => ask(name, args));
}

export function transferInWorker<Name extends "upload" | "download">(
  onProgress: OnProgress,
  name: Name,
  ...args: Parameters<Operations[Name]>
) {
  return checkingPasskey(() => ask(name, args, onProgress));
}

export async function openKeys(handle: string, passphrase: string): Promise<void> {
  const fingerprint = await inWorker("open", handle, passphrase);
  setOpened(new Map([...opened.get(), [handle, fingerprint]]));
}

export async function closeKeys(handle: string): Promise<void> {
  if (!opened.get().has(handle)) return;
  setOpened(new Map([...opened.get()].filter(([other]) => other !== handle)));
  await inWorker("close", handle);
}

/** Gives the test of whether this tab holds an agent's keys. Those from before a rotation do not count. */
export function useOpenKeys() {
  opened.use();
  // Not the render's snapshot: a handler may open keys and go on to use them.
  return ({ handle, fingerprint }: AgentSummary) => opened.get().get(handle) === fingerprint;
}

// By the clock and not by one long timer, which would stand still while a laptop sleeps.
let lastInput = Date.now();
function closeIfIdle(): void {
  if (opened.get().size > 0 && unanswered.size === 0 && Date.now() - lastInput > IDLE_MINUTES * MINUTE)
    closeAllKeys();
}
setInterval(closeIfIdle, 5_000);
for (const type of ["pointerdown", "keydown", "wheel"]) {
  const onInput = () => {
    closeIfIdle();
    lastInput = Date.now();
  };
  addEventListener(type, onInput, { capture: true, passive: true });
}
