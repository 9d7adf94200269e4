import { text } from "node:stream/consumers";
import { setTimeout as delay } from "node:timers/promises";
import { makePrivateFolder } from "@agentmail/keystore/own-files";
import { MailError, MINUTE } from "@agentmail/protocol";
import { isTable, type Table } from "../config-formats/format.ts";
import { type HookName, isWokenWhenIdle } from "../connect/client-names.ts";
import { io } from "../process/io.ts";
import type { RelayAccess } from "../relay/access.ts";
import { printFailure } from "../terminal/print.ts";
import { announcerFor, stateFolderOf } from "./announcer.ts";
import { DIALECTS } from "./hook-dialects.ts";
import { noticeOf } from "./notice.ts";
import { joinQueue } from "./queue.ts";

const EVENT_TIMEOUT_MS = 2_000;

/** What the client says on standard input. Someone who tries the hook by hand may say nothing. */
async function readEvent(): Promise<Table> {
  if (io.stdin.isTTY) return {};
  try {
    const said = await Promise.race([text(io.stdin), delay(EVENT_TIMEOUT_MS, "", { ref: false })]);
    const event: unknown = JSON.parse(said.trim());
    return isTable(event) ? event : {};
  } catch {
    return {};
  } finally {
    io.stdin.destroy();
  }
}

export async function runHook(name: HookName, access: RelayAccess, seconds: number | undefined) {
  const dialect = DIALECTS[name];
  const event = await readEvent();
  if (dialect.skips?.(event)) return;
  const waitSeconds = seconds ?? (isWokenWhenIdle(name) ? Number.POSITIVE_INFINITY : 0);
  const deadline = Date.now() + waitSeconds * 1000;
  // OpenClaw starts its hook once, and not again after a turn.
  const isResident = name === "openclaw";

  await makePrivateFolder(stateFolderOf(access));
  const announcer = announcerFor(access);
  const conversation =
    dialect.conversation?.() ?? event.session_id ?? event.conversation_id ?? event.sessionId ?? "";
  const queue =
    waitSeconds > 0 ? await joinQueue(stateFolderOf(access), `${name} ${conversation}`) : undefined;

  /** Whether the hook's work is done. */
  async function watch(signal: AbortSignal): Promise<boolean> {
    const found = await announcer.next(deadline, signal);
    if (queue && (await queue.standing()) !== "first") return false;
    const announce = () => dialect.announce(noticeOf(found, access.profile), event);
    try {
      const isOurs = await announcer.commit(found, announce);
      return isOurs && (!isResident || Date.now() >= deadline);
    } catch (error) {
      if (!(isResident && error instanceof MailError) || Date.now() >= deadline) throw error;
      printFailure(error, false);
      return delay(MINUTE, false, { signal });
    }
  }

  try {
    for (let isDone = false; !isDone; ) {
      const standing = (await queue?.standing()) ?? "first";
      if (standing === "dismissed") return;
      const round = new AbortController();
      const { signal } = round;
      const watching = queue
        ?.change(standing, signal)
        .catch(() => {})
        .finally(() => round.abort());
      const work = standing === "first" ? watch(signal) : standBy(deadline, signal);
      try {
        isDone = await work;
      } catch (error) {
        if (!signal.aborted || error instanceof MailError) throw error;
      } finally {
        round.abort();
        await watching;
      }
    }
  } finally {
    await queue?.leave();
  }
}

/** Whether the time is up. */
async function standBy(deadline: number, signal: AbortSignal): Promise<boolean> {
  await delay(Math.max(0, Math.min(deadline - Date.now(), MINUTE)), undefined, { signal });
  return Date.now() >= deadline;
}
