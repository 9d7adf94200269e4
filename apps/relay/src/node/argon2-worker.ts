import { getPriority, setPriority } from "node:os";
import { parentPort } from "node:worker_threads";
import type { Argon2id } from "@agentmail/crypto";
import { wasmArgon2id } from "@agentmail/crypto/argon2-wasm";

try {
  // Gives way to other agents' calls where cores are few. Only on Linux has a thread a priority of its own.
  if (process.platform === "linux") setPriority(Math.min(getPriority() + 5, 19));
} catch {
  // A sandbox may forbid it, and keys must still unlock there.
}

parentPort?.on("message", async (job: Parameters<Argon2id>) => {
  parentPort?.postMessage(await wasmArgon2id(...job));
});
