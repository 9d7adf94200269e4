// Binding a chat, and letting go of it. Until the code arrives, an earlier set-up stays as it is.
import { refuse } from "@agentmail/keystore/refuse";
import type { Linked } from "../actions/hold.ts";
import {
  botApi,
  fetchUpdates,
  hasTelegramFault,
  ignoreTelegram,
  UPDATES_AT_ONCE,
} from "../automation/telegram/api.ts";
import { askToApprove, endApproving, isApproving } from "../automation/telegram/approving.ts";
import {
  acceptInvitation,
  dropInvitation,
  invite,
  isSameAccess,
  LONGEST_INVITATION_MS,
  openInvitation,
} from "../automation/telegram/invitation.ts";
import { addressed } from "../automation/telegram/text.ts";
import { pause, retryDelay } from "../platform/loop.ts";
import { isSafeUrl } from "../providers/web/service.ts";
import { bridgeCommand } from "../store/profile.ts";
import {
  type Binding,
  type BotAccess,
  deleteBinding,
  findBinding,
  type Invitation,
} from "../store/telegram-binding.ts";
import { isRunning } from "./status.ts";

const LOOK_MS = 500;
const POLL_SECONDS = 1;
export const LONGEST_WAIT_SECONDS = LONGEST_INVITATION_MS / 1000;

export function parseApiRoot(given = "https://api.telegram.org"): string {
  const url = URL.parse(given);
  // It is not quoted, since a token may have been pasted into it.
  if (!url || url.username || url.password || url.search || url.hash || /\/bot\d/.test(url.pathname))
    throw refuse("--api-root takes a server's address alone, such as http://127.0.0.1:8081.");
  if (!isSafeUrl(url))
    throw refuse(
      "--api-root must be https, or http at 127.0.0.1 or [::1]: the token is part of every request.",
    );
  return `${url.origin}${url.pathname}`.replace(/\/+$/, "");
}

export function parseToken(given: string): string {
  if (/^\d+:[\w-]+$/.test(given.trim())) return given.trim();
  throw refuse(
    "That is no bot token. Take the whole of it from @BotFather: digits, a colon, and then letters.",
  );
}

type Local = Linked & { folder: string };

export interface TelegramOptions {
  access: BotAccess;
  hasPreviews: boolean;
  waitMs: number;
  signal: AbortSignal;
  /** Tells the owner what to send to whom. */
  show(invitation: Invitation): void;
}

async function awaitCode(bridge: Local, { id, bot, expiresAt }: Invitation, signal: AbortSignal) {
  const { db, folder, clock } = bridge;
  const api = botApi(bot, signal);
  let offset: number | undefined;
  let failures = 0;
  async function look(): Promise<void> {
    // Telegram serves one reader at a time, and a running bridge looks for the code itself.
    if (isSameAccess(bot, findBinding(db)?.bot) && (await isRunning(folder))) return;
    const updates = await fetchUpdates(api, offset, POLL_SECONDS);
    for (const update of updates) await acceptInvitation(bridge, bot, update);
    // While there is room they stay at Telegram, so that a set-up that fails loses none of the owner's presses.
    if (updates.length >= UPDATES_AT_ONCE) offset = (updates.at(-1)?.update_id ?? 0) + 1;
    failures = 0;
  }
  while (openInvitation(db)?.id === id && clock() < expiresAt && !signal.aborted) {
    await look().catch((error) => {
      if (!hasTelegramFault(error, "away", "garbled", "throttled")) throw error;
      failures++;
    });
    if (openInvitation(db)?.id === id)
      await pause(
        Math.min(failures ? retryDelay(failures) : LOOK_MS, Math.max(expiresAt - clock(), 0)),
        signal,
      );
  }
}

export async function setUpTelegram(bridge: Local, options: TelegramOptions): Promise<Binding> {
  const { db, clock } = bridge;
  const { access, hasPreviews, waitMs, signal } = options;
  const api = botApi(access, signal);
  const bot = { ...access, ...(await api("getMe", {})) };
  const invitation = invite(db, { bot, hasPreviews, expiresAt: clock() + waitMs });
  try {
    options.show(invitation);
    await awaitCode(bridge, invitation, signal);
  } finally {
    dropInvitation(db, ({ id }) => id === invitation.id);
  }
  const binding = findBinding(db);
  if (binding?.id !== invitation.id) {
    const cause = signal.aborted
      ? "The set-up was stopped"
      : "The code did not arrive in time from a private chat";
    throw refuse(`${cause}, so nothing has changed. Run the command again.`);
  }
  const text = `The bridge ${bridge.pairing.handle} will send its notices here.`;
  await api("sendMessage", addressed(binding.chat, { text })).catch(ignoreTelegram);
  return binding;
}

export const removeTelegram = (bridge: Linked) =>
  endApproving(bridge, { action: "remove_telegram" }, () => {
    deleteBinding(bridge.db);
    dropInvitation(bridge.db);
  });

export const telegramNotSetUp = ({ folder }: { folder: string }) =>
  `Telegram is not set up. Do that with: ${bridgeCommand(folder, "telegram setup")}`;

export function requireBinding(bridge: Local): Binding {
  const binding = findBinding(bridge.db);
  if (!binding) throw refuse(telegramNotSetUp(bridge));
  return binding;
}

export async function setApproving(bridge: Local, isWanted: boolean): Promise<void> {
  const binding = requireBinding(bridge);
  if (!isWanted) await endApproving(bridge, { action: "disable_telegram" });
  else if (!isApproving(bridge.db)) await askToApprove(bridge, binding);
}
