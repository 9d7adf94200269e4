import { dirname } from "node:path";
import { makeFolder } from "@agentmail/protocol/durable-file";
import { lock } from "proper-lockfile";

/** Keeps other processes from changing the file meanwhile. A lock that a crash left goes stale by itself. */
export async function withLock<Result>(path: string, work: () => Promise<Result>): Promise<Result> {
  await makeFolder(dirname(path));
  const release = await lock(path, {
    realpath: false,
    retries: { retries: 100, minTimeout: 20, maxTimeout: 200 },
    // A laptop that slept loses its lock. The write itself is atomic, so the work goes on.
    onCompromised: () => {},
  });
  try {
    return await work();
  } finally {
    await release().catch(() => {});
  }
}
