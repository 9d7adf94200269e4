// The flags and help that several commands share.
import { type Command, type CommandOptions, Option } from "commander";

export type { Command };

export const AGENT_HELP = `
Environment:
  AGENTMAIL_API_KEY  the agent's key
  AGENTMAIL_URL      the relay (default: the one running on this machine)

Without a key or --profile, it acts as the agent that this project was connected as, or the only one
that was paired here.`;

export const OPERATOR_HELP = `
A relay on this machine needs no set-up. For another, set AGENTMAIL_URL and ADMIN_TOKEN.`;

export const DATABASE_HELP = `
It acts on the Postgres in DATABASE_URL, or else on the embedded database in DATA_DIR.`;

export interface CommonOptions {
  profile?: string;
  json?: boolean;
}

export function dataCommand(
  parent: Command,
  usage: string,
  description: string,
  help = "",
  how?: CommandOptions,
): Command {
  return parent
    .command(usage, how)
    .description(description)
    .option("--json", "print JSON")
    .addHelpText("after", help);
}

export const profileOption = () =>
  new Option("--profile <name>", "the agent's profile on this machine").env("AGENTMAIL_PROFILE");

export function agentCommandOf(parent: Command, usage: string, description: string): Command {
  return dataCommand(parent, usage, description, AGENT_HELP).addOption(profileOption());
}

const GUARD_HELP = `
The system keyring protects the keys. Where there is none, a passphrase does: it is asked for, or read from
AGENTMAIL_PASSPHRASE.`;

export function withProtectionOptions(command: Command): Command {
  return command
    .option("--key-file <path>", "guard the keys with this file, made if missing, for unattended use")
    .addOption(
      new Option("--passphrase", "guard them with a passphrase, even beside a keyring").conflicts("keyFile"),
    )
    .addHelpText("after", GUARD_HELP);
}

export function withServiceOptions(command: Command): Command {
  return command
    .addOption(new Option("--manager <name>", "default: this system's").choices(["systemd", "launchd"]))
    .option("--force", "replace an earlier one");
}

export const PROFILE = ["--profile <name>", 'which bridge on this machine (default: "default")'] as const;

export const bridgeCommandOf = (...declared: Parameters<typeof dataCommand>) =>
  dataCommand(...declared).option(...PROFILE);

/** For an option that may be repeated. */
export const collect = (value: string, earlier: string[] | false | undefined) => [...(earlier || []), value];
