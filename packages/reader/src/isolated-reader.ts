import type { MemoryLimits } from "./isolation/job.ts";
import { FAILED, JobQueue, type TimeLimits } from "./isolation/job-queue.ts";
import { startProcess, startThread } from "./isolation/sandbox.ts";
import { READING_LIMITS } from "./limits.ts";
import type { Reader } from "./mail.ts";
import { unreadFile, unreadHead, unreadMail } from "./unread.ts";
import { WARNINGS } from "./warnings.ts";

const DEFAULTS: TimeLimits & MemoryLimits = {
  jobMilliseconds: 20_000,
  idleMilliseconds: 30_000,
  heapMegabytes: 256,
  processMegabytes: 384,
};

/**
 * Reads messages in a worker thread, and the text of files in a process, so that neither waits for the other.
 * It throws only if `workerFile` can't be started, which is no fault of any message.
 */
export function isolatedReader(workerFile: URL, overrides: Partial<typeof DEFAULTS> = {}): Reader {
  const limits = { ...DEFAULTS, ...overrides };
  const messages = new JobQueue(() => startThread(workerFile, limits), limits);
  const files = new JobQueue(() => startProcess(workerFile, limits), limits);

  async function head(raw: Uint8Array) {
    const start = raw.subarray(0, 4 * READING_LIMITS.headerBytes);
    const outcome = await messages.run("head", start, (bytes) => [bytes]);
    return outcome === FAILED ? unreadHead(WARNINGS.tooCostly) : outcome;
  }

  return {
    head,
    async mail(raw, isWhole) {
      const outcome = await messages.run("mail", raw, (bytes) => [bytes, isWhole]);
      return outcome === FAILED ? unreadMail(await head(raw), WARNINGS.tooCostly) : outcome;
    },
    async attachment(raw, name) {
      const outcome = await messages.run("attachment", raw, (bytes) => [bytes, name]);
      return outcome === FAILED ? null : outcome;
    },
    async text({ name, contentType, content: given }) {
      const outcome = await files.run("text", given, (content) => [{ name, contentType, content }]);
      return outcome === FAILED ? unreadFile(WARNINGS.tooCostly) : outcome;
    },
    async close() {
      await Promise.all([messages.close(), files.close()]);
    },
  };
}
