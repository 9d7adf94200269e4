import { Option } from "commander";
import { CLIENT_NAMES } from "../../connect/client-names.ts";
import { withAccountOptions } from "../bridge/account-flags.ts";
import type { Command } from "../kinds.ts";
import type { SetupFlags } from "./setup.ts";

const SETUP_HELP = `
It asks for what is not given, and can be run again to go on. When it is done it keeps the relay and the
bridge running. Later, agentmail serve starts both.`;

export default function declare(parent: Command): void {
  withAccountOptions(
    parent
      .command("setup")
      .description("connect a client and your e-mail, with a relay on this machine")
      .addHelpText("after", SETUP_HELP)
      .addOption(new Option("--client <name>", "the MCP client").choices(CLIENT_NAMES.toSorted()))
      .option("--handle <handle>", "its agent (default: the client's name)")
      .option("--wake", "also add a hook that tells the agent of new mail")
      .option(
        "--key-file <path>",
        "guard the bridge's keys with this file (default: the system keyring, if any)",
      )
      .option("--address <address>", "the mail account"),
  ).action(async (flags: SetupFlags) => (await import("./setup.ts")).setup(flags));
}
