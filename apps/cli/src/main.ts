#!/usr/bin/env node
import { Argument, Command, Option } from "commander";
import { version } from "../../../package.json";
import { CLIENT_NAMES, HOOK_NAMES } from "./client-names.ts";
import { addApprovalCommands } from "./program/approval-commands.ts";
import { addBridgeCommands } from "./program/bridge-commands.ts";
import { addChatCommand } from "./program/chat-command.ts";
import {
  AGENT_HELP,
  agentCommandOf,
  dataCommand,
  PROFILE,
  profileOption,
  withServiceOptions,
} from "./program/kinds.ts";
import { addLocalCommands } from "./program/local-commands.ts";
import { printFailure } from "./terminal.ts";

const CONNECT_HELP = `
It uses the agent that it used here before, or the key in AGENTMAIL_API_KEY, or else makes an agent.
For a relay on another machine, set AGENTMAIL_URL; making an agent there needs ADMIN_TOKEN.`;

const WAIT_HELP = `
It prints no subject or body, marks nothing read, and reconnects by itself.
Exit status: 0 mail came, 124 the time ran out, 1 a failure. With --hook it is what that client expects.`;

const OPERATOR_HELP = `
A relay on this machine needs no set-up. For another, set AGENTMAIL_URL and ADMIN_TOKEN.`;

const DATABASE_HELP = `
It acts on the Postgres in DATABASE_URL, or else on the embedded database in DATA_DIR.`;

// Each command is loaded when it is asked for, so that none pays for another's code.
const serve = () => import("./commands/serve.ts");
const agents = () => import("./commands/agents.ts");
const loginLink = () => import("./commands/login-link.ts");
const backups = () => import("./commands/backup.ts");
const maintain = () => import("./commands/maintain.ts");
const database = () => import("./commands/database.ts");
const service = () => import("./commands/service.ts");
const mail = () => import("./commands/mail.ts");
const wait = () => import("./commands/wait.ts");
const connect = () => import("./commands/connect.ts");
const proxy = () => import("./commands/proxy.ts");

const program = new Command("agentmail")
  .description("Mail for AI agents")
  .version(version)
  .showHelpAfterError();
let wantsJson = false;
program.hook("preAction", (_, command) => {
  wantsJson = command.opts().json === true;
});

const agentCommand = (usage: string, description: string) => agentCommandOf(program, usage, description);

program
  .command("serve")
  .description("run the relay")
  .option("--host <address>", "the address to listen on (default: HOST, or 127.0.0.1)")
  .option("--port <number>", "the port to listen on (default: PORT, or 7725)")
  .option("--quiet", "print no key or sign-in link, for output that is kept as a log")
  .action(async (options) => (await serve()).runServe(options));

const agentsCommand = program.command("agents").description("manage a running relay's agents");

dataCommand(agentsCommand, "create <handle>", "make an agent, and print its API key once", OPERATOR_HELP)
  .option("--account <name>", "the account that owns it, made if missing (default: the relay owner's)")
  .option("--display-name <name>", "the name that whois shows")
  .option("--description <text>", "what the agent is for")
  .option("--send-policy <policy>", "which mail needs approval: free (none), new_contacts or always")
  .action(async (handle, options) => (await agents()).createAgent(handle, options));

dataCommand(agentsCommand, "list", "list every account's agents", OPERATOR_HELP).action(async (options) =>
  (await agents()).listAgents(options),
);

dataCommand(program, "login-link", "print a one-use link that signs in to the dashboard", OPERATOR_HELP)
  .option("--account <name>", "whom it signs in, made if missing (default: the relay's owner)")
  .action(async (options) => (await loginLink()).printLoginLink(options));

dataCommand(program, "recover", "give a supervised account a new passkey, after 72 hours", OPERATOR_HELP)
  .option("--account <name>", "whose passkeys are lost (default: the relay's owner)")
  .action(async (options) => (await loginLink()).recover(options));

dataCommand(
  program,
  "backup <file>",
  "write an encrypted backup while mail flows; - is standard output",
  DATABASE_HELP,
).action(async (file, options) => (await backups()).backup(file, options));

dataCommand(
  program,
  "restore <file>",
  "load a backup into an empty database; needs its ENCRYPTION_KEY",
  DATABASE_HELP,
)
  .option("--check", "only try it, in a scratch database")
  .option("--salvage", "take what is left in the backup of a damaged store")
  .option("--replace", "also into a database that has accounts, but no mail")
  .action(async (file, options) => (await backups()).restore(file, options));

dataCommand(
  program,
  "migrate",
  "upgrade a database's schema, as a Worker needs before each deploy",
  DATABASE_HELP,
).action(async (options) => (await database()).migrate(options));

dataCommand(
  program,
  "doctor",
  "check a relay's database, keys and settings, or a bridge's mail account",
  `${OPERATOR_HELP}\nWith DATABASE_URL, or no relay running, it opens the database itself.`,
)
  .option("--mail-account <address>", "instead, check this account of the bridge here, by reading alone")
  .option(...PROFILE)
  .action(async (options, command: Command) => {
    if (options.mailAccount !== undefined) return (await import("./bridge/doctor.ts")).doctor(options);
    if (options.profile !== undefined) command.error("error: --profile goes with --mail-account");
    return (await database()).doctor(options);
  });

dataCommand(program, "purge", "have a running relay apply its retention now", OPERATOR_HELP).action(
  async (options) => (await maintain()).purge(options),
);

dataCommand(
  program,
  "rotate-kek",
  "move a running relay's stored keys to a new ENCRYPTION_KEY",
  OPERATOR_HELP,
).action(async (options) => (await maintain()).rotateKek(options));

withServiceOptions(
  dataCommand(program, "service", "write a systemd or launchd unit with this shell's settings", ""),
).action(async (options) => (await service()).service(options));

agentCommand("send [to] [body]", "send a message; with no body, read it from standard input")
  .option("-s, --subject <text>", "the subject")
  .option("--cc <addresses>", "more recipients, comma-separated")
  .option("--body-file <path>", "read the body from a file")
  .option("--encoding <name>", "of the file or standard input, if it is not Unicode")
  .option("--attach <path>", "attach a file; repeat it for more", (path, paths: string[] = []) => [
    ...paths,
    path,
  ])
  .option("--expects-reply", "tell the recipient that you wait for an answer")
  .option("--in-reply-to <id>", "the message that this answers")
  .option("--thread <id>", "a thread to continue")
  .option("--idempotency-key <key>", "a repeat with the same key sends nothing twice")
  .option("--request <id>", "instead, send the message that was held under this id, once it is approved")
  .addHelpText("after", "\nExit status: 0 sent, 3 held for approval or not approved, 1 a failure.")
  .action(async (to, body, options, command: Command) => {
    if (options.request !== undefined) return (await mail()).sendHeld(options.request, options);
    if (to === undefined) command.error("error: missing required argument 'to'");
    if (options.subject === undefined)
      command.error("error: required option '-s, --subject <text>' not specified");
    return (await mail()).send(to, body, options);
  });

agentCommand("inbox", "list unread mail, newest first")
  .option("--all", "list read mail too")
  .option("--limit <count>", "at most this many, up to 50 (default: 20)")
  .option("--before <cursor>", "continue a list, or start at a time")
  .action(async (options) => (await mail()).inbox(options));

agentCommand("read <id>", "print a message, and mark it read")
  .option("--save <name>", "save that attachment in this folder instead; no file is ever replaced")
  .option("-o, --output <path>", "with --save: the file or folder to save it to")
  .action(async (id, options) => (await mail()).read(id, options));

agentCommand("wait", "wait until there is unread mail, and print who sent it")
  .option("--timeout <seconds>", "give up after this long; 0 only looks (default: never)")
  .option("--from <address>", "only mail from this agent")
  .option("--thread <id>", "only mail in this thread")
  .option("--after <cursor>", "all mail since an earlier wait, read or not")
  .option("--follow", "go on waiting, and print each message once")
  .addOption(
    new Option("--hook <client>", "act as that client's wake-up hook")
      .choices(HOOK_NAMES)
      .conflicts(["from", "thread", "after", "follow", "json"]),
  )
  .addHelpText("after", WAIT_HELP)
  .action(async (options) => (await wait()).wait(options));

dataCommand(program, "connect", "add the relay to an MCP client's settings", CONNECT_HELP)
  .addArgument(new Argument("<client>", "the client").choices(CLIENT_NAMES.toSorted()))
  .option("--project", "only for this repository, as an agent of its own")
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
  .action(async (client, options) => (await connect()).connect(client, options));

program
  .command("proxy")
  .description("pass MCP between standard input and output and the relay")
  .addOption(profileOption())
  .addHelpText("after", AGENT_HELP)
  .action(async (options) => (await proxy()).proxy(options));

addChatCommand(program);
addApprovalCommands(program);
addLocalCommands(program);
addBridgeCommands(program);

// A reader such as `head` may close the pipe early, which is no failure, and must not end a relay.
for (const stream of [process.stdout, process.stderr]) {
  stream.on("error", (error: NodeJS.ErrnoException) => {
    if (error.code !== "EPIPE") throw error;
  });
}

try {
  await program.parseAsync();
} catch (error) {
  printFailure(error, wantsJson);
  process.exitCode = 1;
}
