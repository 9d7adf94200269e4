// Every turn starts a hook, and an agent may have several conversations open. Each hook leaves a ticket: a later
// one of the same conversation ends it, and only the latest of all asks the relay.
import { readdir, rm, stat, utimes } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { readOwnFile, writeOwnFile } from "@agentmail/keystore/own-files";
import { codeOf } from "@agentmail/keystore/text-file";
import * as z from "zod";

const GLANCE_MS = 500;
/** A ticket that nobody touched for this long is a dead hook's, even if its process id is in use again. */
const STALE_MS = 10_000;

const ticketFile = z.object({ version: z.literal(1), conversation: z.string(), since: z.number() });

export type Standing = "first" | "behind" | "dismissed";

function hasEnded(pid: number): boolean {
  try {
    return !process.kill(pid, 0);
  } catch (error) {
    return codeOf(error) === "ESRCH";
  }
}

export async function joinQueue(stateFolder: string, conversation: string) {
  const folder = join(stateFolder, "waiters");
  const ownName = `${process.pid}.json`;
  const ownPath = join(folder, ownName);
  const own = { version: 1, conversation, since: performance.timeOrigin } as const;
  const parent = process.ppid;
  await writeOwnFile(ownPath, own);

  async function liveTicket(name: string) {
    const path = join(folder, name);
    const isFresh = Math.abs(Date.now() - (await stat(path)).mtimeMs) < STALE_MS;
    if (isFresh && !hasEnded(Number.parseInt(name, 10))) return readOwnFile(path, ticketFile);
    await rm(path, { force: true });
    return undefined;
  }

  async function standing(): Promise<Standing> {
    // With its client gone, a hook would use up a notice that nobody hears.
    if (process.ppid !== parent || hasEnded(parent)) return "dismissed";
    // After a laptop's sleep, another hook may have cleared this ticket as stale.
    await utimes(ownPath, new Date(), new Date()).catch(() => writeOwnFile(ownPath, own));
    const others = (await readdir(folder)).filter((name) => name.endsWith(".json") && name !== ownName);
    const tickets = await Promise.all(others.map((name) => liveTicket(name).catch(() => undefined)));
    const later = tickets.filter((ticket) => ticket && ticket.since > own.since);
    if (later.some((ticket) => ticket?.conversation === conversation)) return "dismissed";
    return later.length > 0 ? "behind" : "first";
  }

  return {
    standing,
    /** Resolves when the standing is another, and rejects when the signal ends the watch. */
    async change(from: Standing, signal?: AbortSignal): Promise<void> {
      do await delay(GLANCE_MS, undefined, { signal });
      while ((await standing()) === from);
    },
    leave: () => rm(ownPath, { force: true }),
  };
}
