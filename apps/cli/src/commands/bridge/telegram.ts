import {
  type BridgeProfile,
  LONGEST_WAIT_SECONDS,
  parseApiRoot,
  parseToken,
  removeTelegram,
  requireBinding,
  setApproving,
  setUpTelegram,
  telegramNotSetUp,
  telegramStatus,
} from "@agentmail/bridge/admin";
import { refuse } from "@agentmail/keystore/refuse";
import { Argument, type Command } from "commander";
import { parseCount } from "../../input/numbers.ts";
import { stopSignal } from "../../process/stop-signal.ts";
import { canAsk, printAside, printResult } from "../../terminal/print.ts";
import { bridgeCommandOf, type CommonOptions } from "../kinds.ts";
import { commandFor, openBridge } from "./open.ts";

const WITH_PREVIEWS =
  "Previews pass through Telegram: recipients, subjects and texts, unmasked. Chats with a bot are not end-to-end encrypted, so Telegram can read and keep them. To send notices without mail content, stop now and add --no-previews.";
const WITHOUT_PREVIEWS =
  "Notices will hold no mail content. The names of agents and rules, and your notes, pass through Telegram, and are not end-to-end encrypted.";

async function printStatus(options: CommonOptions, bridge: BridgeProfile): Promise<void> {
  const { telegram, running } = await telegramStatus(bridge);
  if (!telegram) return printResult(options, { telegram, running }, telegramNotSetUp(bridge));
  const { bot, api_root, user_name, user_id, previews, approving, approval_url, problem } = telegram;
  const howToAllow = approval_url
    ? ` until you allow it with your passkey at ${approval_url}`
    : `. Turn it on with: ${commandFor(options, "telegram approving on")}`;
  printResult(
    options,
    { telegram, running },
    `@${bot} writes to ${user_name} (id ${user_id}), through ${api_root}.`,
    previews
      ? "Previews pass through Telegram, and are not end-to-end encrypted."
      : "Notices hold no mail content.",
    approving ? "Approving in Telegram is on." : `Approving in Telegram is off${previews ? howToAllow : "."}`,
    problem ?? undefined,
    !running && `The bridge is not running. Start it with: ${commandFor(options, "run")}`,
  );
}

async function askToken(): Promise<string> {
  const given = process.env.TELEGRAM_BOT_TOKEN;
  if (given) return given;
  if (!canAsk()) throw refuse("There is no terminal to ask for the bot's token. Set TELEGRAM_BOT_TOKEN.");
  return (await import("../../terminal/prompts.ts")).askSecret(
    "The bot's token, from @BotFather",
    "No token was given.",
  );
}

async function setup(options: CommonOptions & { previews: boolean; apiRoot?: string; wait?: string }) {
  const apiRoot = parseApiRoot(options.apiRoot);
  const seconds = parseCount("--wait", options.wait ?? "600", LONGEST_WAIT_SECONDS);
  const bridge = await openBridge(options);
  printAside(options.previews ? WITH_PREVIEWS : WITHOUT_PREVIEWS);
  const token = parseToken(await askToken());
  await setUpTelegram(bridge, {
    access: { apiRoot, token },
    hasPreviews: options.previews,
    waitMs: seconds * 1000,
    signal: stopSignal(),
    show({ bot, code }) {
      printAside(
        `Within ${seconds} seconds, open https://t.me/${bot.username}?start=${code} and press Start,`,
      );
      printAside(`or send this to @${bot.username}: /start ${code}`);
    },
  });
  await printStatus(options, bridge);
}

const status = async (options: CommonOptions) => printStatus(options, await openBridge(options));

async function approving(state: "on" | "off", options: CommonOptions): Promise<void> {
  const bridge = await openBridge(options);
  await setApproving(bridge, state === "on");
  await printStatus(options, bridge);
}

async function remove(options: CommonOptions): Promise<void> {
  const bridge = await openBridge(options);
  const binding = requireBinding(bridge);
  await removeTelegram(bridge);
  printResult(
    options,
    { removed: true },
    `Forgot @${binding.bot.username} and its token. What it has sent stays in Telegram until you delete the chat.`,
  );
}

const SETUP_HELP = `
Make a bot for this bridge alone, with @BotFather. Its token is asked for, or read from TELEGRAM_BOT_TOKEN.
Previews pass through Telegram, and are not end-to-end encrypted. Setting up again turns approving off.`;

const APPROVING_HELP = `
Turning it on takes your passkey. Turning it off takes none, and voids the approvals that are not used yet.`;

export default function declare(parent: Command): void {
  const command = parent
    .command("telegram")
    .description("hear of requests and rules through your own Telegram bot");

  bridgeCommandOf(command, "setup", "bind your bot and your private chat with it", SETUP_HELP)
    .option("--no-previews", "send notices without any mail content")
    .option("--api-root <address>", "your own Bot API server")
    .option("--wait <seconds>", "how long the code holds, up to 3600 (default: 600)")
    .action(setup);
  bridgeCommandOf(command, "status", "say how it is set, and whether it works").action(status);
  bridgeCommandOf(command, "approving", "allow or forbid approving in Telegram", APPROVING_HELP)
    .addArgument(new Argument("<state>").choices(["on", "off"]))
    .action(approving);
  bridgeCommandOf(command, "remove", "forget the bot and the chat").action(remove);
}
