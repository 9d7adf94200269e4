import { findAgent, type RelayAccess } from "../../relay/access.ts";
import { AGENT_HELP, type Command, profileOption } from "../kinds.ts";

export const passOn = async (access: RelayAccess) => (await import("../../relay/proxy.ts")).proxyTo(access);

export default function declare(parent: Command): void {
  parent
    .command("proxy")
    .description("pass MCP between standard input and output and the relay")
    .addOption(profileOption())
    .addHelpText("after", AGENT_HELP)
    .action(async (options) => passOn(await findAgent(options.profile)));
}
