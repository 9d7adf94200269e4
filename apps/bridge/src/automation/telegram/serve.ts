// Telegram in a running bridge. It has loops of its own, so that nothing else ever waits for it.
import type { Bridge } from "../../core/bridge.ts";
import { startLoop } from "../../platform/loop.ts";
import { type Binding, findBinding } from "../../store/telegram-binding.ts";
import { botApi, hasTelegramFault, type Lane, TelegramError } from "./api.ts";
import { endApprovingIfPasskeyIsGone } from "./approving.ts";
import { dropInvitation, isOpen } from "./invitation.ts";
import { listen } from "./listen.ts";
import { updateChat } from "./update-chat.ts";

const REST_MS = { following: 500, telling: 1_000, listening: 50 };

function showProblem(bridge: Bridge, problem: string | null): void {
  if (problem === (bridge.condition.telegramProblem ?? null)) return;
  bridge.condition.telegramProblem = problem;
  bridge.log.standingWarning("telegram.trouble", problem ?? undefined);
  bridge.reportSoon();
}

function converse(bridge: Bridge, binding: Binding) {
  const stopping = new AbortController();
  const { signal } = stopping;
  const failures: Partial<Record<Lane, TelegramError | null>> = {};
  function onOutcome(lane: Lane, failure: TelegramError | null): void {
    failures[lane] = failure;
    showProblem(bridge, (failures.reading ?? failures.writing)?.message ?? null);
  }
  const api = botApi(binding.bot, signal, onOutcome);
  const conversation = { bridge, binding, api, signal };
  const onFailure = (error: unknown) =>
    error instanceof TelegramError || bridge.log.fault("telegram.failed", error);
  const telling = startLoop(
    async () => {
      await updateChat(conversation);
      // With nothing left to send, trouble that passes by itself is over.
      if (hasTelegramFault(failures.writing, "away", "garbled", "throttled")) onOutcome("writing", null);
    },
    { restMs: REST_MS.telling, signal, onFailure },
  );
  const listening = startLoop(
    async () => {
      // A long poll shows that all is well only when it ends. Both count as one try, so a conflict still backs off.
      if (failures.reading) await listen(conversation, telling.wake, 0);
      await listen(conversation, telling.wake);
    },
    { restMs: REST_MS.listening, signal, onFailure },
  );
  return {
    id: binding.id,
    async stop(): Promise<void> {
      stopping.abort();
      await Promise.all([telling.ended, listening.ended]);
    },
  };
}

/** Follows what the commands set up and remove, until `signal`. */
export async function serveTelegram(bridge: Bridge, signal: AbortSignal): Promise<void> {
  const { db, clock, log } = bridge;
  let current: ReturnType<typeof converse> | undefined;
  async function follow(): Promise<void> {
    dropInvitation(db, (invitation) => !isOpen(invitation, clock()));
    await endApprovingIfPasskeyIsGone(bridge);
    const binding = findBinding(db);
    if (binding?.id === current?.id) return;
    await current?.stop();
    showProblem(bridge, null);
    current = binding && converse(bridge, binding);
  }
  const onFailure = (error: unknown) => log.fault("telegram.not_followed", error);
  await startLoop(follow, { restMs: REST_MS.following, signal, onFailure }).ended;
  await current?.stop();
}
