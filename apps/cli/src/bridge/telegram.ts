import { linked } from "@agentmail/bridge/relay/link";
import { isRunning } from "@agentmail/bridge/setup/status";
import { readSetting } from "@agentmail/bridge/store/settings";
import { askToApprove, endApproving, isApproving } from "@agentmail/bridge/telegram/approving";
import { findBinding } from "@agentmail/bridge/telegram/binding";
import { LONGEST_INVITATION_MS } from "@agentmail/bridge/telegram/invitation";
import { parseApiRoot, parseToken, removeTelegram, setUpTelegram } from "@agentmail/bridge/telegram/set-up";
import { summarizeTelegram } from "@agentmail/bridge/telegram/summary";
import { refuse } from "@agentmail/keystore/refuse";
import { parseCount } from "../numbers.ts";
import { stopSignal } from "../stop-signal.ts";
import { canAsk, printAside, printResult } from "../terminal.ts";
import { type BridgeOptions, commandFor, openBridge } from "./open.ts";

const WITH_PREVIEWS =
  "Previews pass through Telegram: recipients, subjects and texts, unmasked. Chats with a bot are not end-to-end encrypted, so Telegram can read and keep them. To send notices without mail content, stop now and add --no-previews.";
const WITHOUT_PREVIEWS =
  "Notices will hold no mail content. The names of agents and rules, and your notes, pass through Telegram, and are not end-to-end encrypted.";

async function openLinked(options: BridgeOptions) {
  return { ...linked(await openBridge(options)), clock: Date.now };
}

type Opened = Awaited<ReturnType<typeof openLinked>>;

const notSetUp = (options: BridgeOptions) =>
  `Telegram is not set up. Do that with: ${commandFor(options, "telegram setup")}`;

async function openBound(options: BridgeOptions) {
  const bridge = await openLinked(options);
  const binding = findBinding(bridge.db);
  if (!binding) throw refuse(notSetUp(options));
  return { bridge, binding };
}

async function printStatus(options: BridgeOptions, { db, folder }: Opened): Promise<void> {
  const running = await isRunning(folder);
  const telegram = summarizeTelegram(db, Date.now(), running ? readSetting(db, "condition") : undefined);
  if (!telegram) return printResult(options, { telegram, running }, notSetUp(options));
  const { bot, api_root, user_name, user_id, previews, approving, approval_url, problem } = telegram;
  const howToAllow = approval_url
    ? ` until you allow it with your passkey at ${approval_url}`
    : `. Turn it on with: ${commandFor(options, "telegram approving on")}`;
  const lines = [
    `@${bot} writes to ${user_name} (id ${user_id}), through ${api_root}.`,
    previews
      ? "Previews pass through Telegram, and are not end-to-end encrypted."
      : "Notices hold no mail content.",
    approving ? "Approving in Telegram is on." : `Approving in Telegram is off${previews ? howToAllow : "."}`,
    problem,
    !running && `The bridge is not running. Start it with: ${commandFor(options, "run")}`,
  ];
  printResult(options, { telegram, running }, ...lines.filter((line) => typeof line === "string"));
}

async function askToken(): Promise<string> {
  const given = process.env.TELEGRAM_BOT_TOKEN;
  if (given) return given;
  if (!canAsk()) throw refuse("There is no terminal to ask for the bot's token. Set TELEGRAM_BOT_TOKEN.");
  return (await import("../prompts.ts")).askSecret("The bot's token, from @BotFather", "No token was given.");
}

export async function setup(options: BridgeOptions & { previews: boolean; apiRoot?: string; wait?: string }) {
  const apiRoot = parseApiRoot(options.apiRoot);
  const seconds = parseCount("--wait", options.wait ?? "600", LONGEST_INVITATION_MS / 1000);
  const bridge = await openLinked(options);
  printAside(options.previews ? WITH_PREVIEWS : WITHOUT_PREVIEWS);
  const token = parseToken(await askToken());
  const stopping = new AbortController();
  void stopSignal().then(() => stopping.abort());
  await setUpTelegram(bridge, {
    access: { apiRoot, token },
    hasPreviews: options.previews,
    waitMs: seconds * 1000,
    signal: stopping.signal,
    show({ bot, code }) {
      printAside(
        `Within ${seconds} seconds, open https://t.me/${bot.username}?start=${code} and press Start,`,
      );
      printAside(`or send this to @${bot.username}: /start ${code}`);
    },
  });
  await printStatus(options, bridge);
}

export const status = async (options: BridgeOptions) => printStatus(options, await openLinked(options));

export async function allow(options: BridgeOptions): Promise<void> {
  const { bridge, binding } = await openBound(options);
  if (!isApproving(bridge.db)) await askToApprove(bridge, binding);
  await printStatus(options, bridge);
}

export async function forbid(options: BridgeOptions): Promise<void> {
  const { bridge } = await openBound(options);
  await endApproving(bridge, { action: "disable_telegram" });
  await printStatus(options, bridge);
}

export async function remove(options: BridgeOptions): Promise<void> {
  const { bridge, binding } = await openBound(options);
  await removeTelegram(bridge);
  printResult(
    options,
    { removed: true },
    `Forgot @${binding.bot.username} and its token. What it has sent stays in Telegram until you delete the chat.`,
  );
}
