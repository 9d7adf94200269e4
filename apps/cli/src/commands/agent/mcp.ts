import { holdsKeys } from "@agentmail/keystore/profile";
import { accessOf, findAgent } from "../../relay/access.ts";
import { AGENT_HELP, type Command, type CommonOptions, profileOption } from "../kinds.ts";
import { passOn } from "./proxy.ts";

async function mcp(options: CommonOptions & { places?: string }): Promise<void> {
  const own =
    options.places && (await (await import("../../connect/worktrees.ts")).sessionAgent(options.places));
  if (options.places && !own && !options.profile)
    return (await import("../../local/tool-server.ts")).serveNoTools();
  const access = own ? accessOf(own) : await findAgent(options.profile);
  const { profile } = access;
  if (!profile || !holdsKeys(profile)) return passOn(access);
  (await import("../../local/tool-server.ts")).serveOnStdio(profile);
}

export default function declare(parent: Command): void {
  parent
    .command("mcp")
    .description("serve the tools on standard input and output, with this machine's keys")
    .addOption(profileOption())
    .option(
      "--places <file>",
      "for Claude Code: in a worktree that this file gives an agent, act as that one",
    )
    .addHelpText("after", AGENT_HELP)
    .action(mcp);
}
