import { once } from "node:events";
import { Worker } from "node:worker_threads";
import type { Argon2id } from "@agentmail/crypto";
import { MailError } from "@agentmail/protocol";
import pLimit from "p-limit";

const LONGEST_QUEUE = 200;

/** Runs Argon2id off the main thread, one at a time. The thread and its memory last only while there is work. */
export function argon2Thread(workerFile: URL): Argon2id {
  let worker: Worker | undefined;
  const inTurn = pLimit(1);
  let queued = 0;

  async function run(job: Parameters<Argon2id>): Promise<Uint8Array> {
    let key: Uint8Array | undefined;
    try {
      worker ??= new Worker(workerFile);
      worker.postMessage(job);
      [key] = (await once(worker, "message")) as [Uint8Array];
      return key;
    } finally {
      if (--queued === 0 || !key) {
        void worker?.terminate();
        worker = undefined;
      }
    }
  }

  return async (password, salt, cost) => {
    if (queued >= LONGEST_QUEUE)
      throw new MailError("UNAVAILABLE", "Too many unlocks are waiting. Try again shortly.", 20);
    queued++;
    // A view would be cloned together with the whole buffer that it looks into.
    return inTurn(() => run([password, Uint8Array.from(salt), cost]));
  };
}
