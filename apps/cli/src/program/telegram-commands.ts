import { Argument, type Command } from "commander";
import { bridgeCommandOf } from "./kinds.ts";

const SETUP_HELP = `
Make a bot for this bridge alone, with @BotFather. Its token is asked for, or read from TELEGRAM_BOT_TOKEN.
Previews pass through Telegram, and are not end-to-end encrypted. Setting up again turns approving off.`;

const APPROVING_HELP = `
Turning it on takes your passkey. Turning it off takes none, and voids the approvals that are not used yet.`;

const telegram = () => import("../bridge/telegram.ts");

/** `parent` is the bridge command. */
export function addTelegramCommands(parent: Command): void {
  const command = parent
    .command("telegram")
    .description("hear of requests and rules through your own Telegram bot");

  bridgeCommandOf(command, "setup", "bind your bot and your private chat with it", SETUP_HELP)
    .option("--no-previews", "send notices without any mail content")
    .option("--api-root <address>", "your own Bot API server")
    .option("--wait <seconds>", "how long the code holds, up to 3600 (default: 600)")
    .action(async (options) => (await telegram()).setup(options));
  bridgeCommandOf(command, "status", "say how it is set, and whether it works").action(async (options) =>
    (await telegram()).status(options),
  );
  bridgeCommandOf(command, "approving", "allow or forbid approving in Telegram", APPROVING_HELP)
    .addArgument(new Argument("<state>").choices(["on", "off"]))
    .action(async (state, options) => (await telegram())[state === "on" ? "allow" : "forbid"](options));
  bridgeCommandOf(command, "remove", "forget the bot and the chat").action(async (options) =>
    (await telegram()).remove(options),
  );
}
