import { Argument, type Command, Option } from "commander";
import { CLIENT_NAMES, type ClientName } from "../../connect/client-names.ts";
import { type ConnectOptions, connect } from "../../connect/connect.ts";
import { printResult } from "../../terminal/print.ts";
import { type CommonOptions, dataCommand } from "../kinds.ts";

async function connectCommand(client: ClientName, options: CommonOptions & ConnectOptions): Promise<void> {
  const { result, lines } = await connect(client, options);
  printResult(options, result, ...lines);
}

const CONNECT_HELP = `
It uses the agent that it used here before, or the key in AGENTMAIL_API_KEY, or else makes an agent.
For a relay on another machine, set AGENTMAIL_URL; making an agent there needs ADMIN_TOKEN.
On a supervised account, you confirm a new agent with your passkey in the browser.`;

export default function declare(parent: Command): void {
  dataCommand(parent, "connect", "add the relay to an MCP client's settings", CONNECT_HELP)
    .addArgument(new Argument("<client>", "the client").choices(CLIENT_NAMES.toSorted()))
    .option("--project", "only for this repository, as an agent of its own; with --handle, for this worktree")
    .option("--wake", "also add a hook that tells the agent of new mail")
    .option("--linger <seconds>", "cursor, gemini, vscode: hold each turn open this long for mail")
    .option("--handle <handle>", "the agent, made if it is new (default: the client's or the project's name)")
    .option("--account <name>", "the account that owns a new agent (default: the relay owner's)")
    .option("--profile <name>", "the profile to use or make (default: named after the handle)")
    .option("--key-stdin", "read an existing agent's key from standard input")
    .option("--stdio", "connect through agentmail proxy, so that the client's file holds no key")
    .addOption(
      new Option("--remove", "take the server and its hook out again").conflicts([
        "wake",
        "linger",
        "keyStdin",
        "stdio",
        "account",
      ]),
    )
    .option("--dry-run", "show what would change, and change nothing")
    .action(connectCommand);
}
