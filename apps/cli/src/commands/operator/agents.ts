import { refuse } from "@agentmail/keystore/refuse";
import {
  type AgentListResponse,
  type DeletedAgentResponse,
  type NewAgentResponse,
  serverNameOf,
} from "@agentmail/protocol";
import { operatorAccess } from "../../relay/access.ts";
import { request } from "../../relay/request.ts";
import { keyInstructions } from "../../terminal/instructions.ts";
import { canAsk, printJson, printLines, printResult, printTable } from "../../terminal/print.ts";
import { type Command, type CommonOptions, dataCommand, OPERATOR_HELP } from "../kinds.ts";

interface CreateOptions extends CommonOptions {
  account?: string;
  displayName?: string;
  description?: string;
  sendPolicy?: string;
}

async function createAgent(handle: string, options: CreateOptions): Promise<void> {
  const access = await operatorAccess();
  const agent = await request<NewAgentResponse>(access, "/v1/admin/agents", {
    handle,
    account: options.account,
    display_name: options.displayName,
    description: options.description,
    send_policy: options.sendPolicy,
  });
  if (options.json) return printJson(agent);
  printLines(
    `Made ${agent.address}, with the fingerprint ${agent.fingerprint}.`,
    ...keyInstructions(serverNameOf(agent.address.replace(/@.*/, "")), access.publicUrl, agent.api_key),
  );
}

async function listAgents(options: { json?: boolean }): Promise<void> {
  const access = await operatorAccess();
  const agents: AgentListResponse["agents"] = [];
  for (let after: string | null = ""; after !== null; ) {
    const page: AgentListResponse = await request(
      access,
      `/v1/admin/agents?after=${encodeURIComponent(after)}`,
    );
    agents.push(...page.agents);
    after = page.next_after;
  }
  if (options.json) return printJson({ agents });
  if (agents.length === 0) return printLines("No agents yet. Add one with: agentmail agents create HANDLE");
  printTable([
    ["ADDRESS", "ACCOUNT", "CUSTODY", "UNREAD", "FINGERPRINT"],
    ...agents.map((agent) => [
      agent.address,
      agent.account,
      agent.custody,
      String(agent.unread),
      agent.fingerprint,
    ]),
  ]);
}

async function deleteAgent(handle: string, options: { json?: boolean; yes?: boolean }): Promise<void> {
  const access = await operatorAccess();
  if (!options.yes) {
    const loss = `Deleting ${handle} at ${access.publicUrl} destroys its mail and keys, and its handle is never given out again.`;
    if (!canAsk()) throw refuse(`${loss} To do that without being asked, add --yes.`);
    const { askWhether } = await import("../../terminal/prompts.ts");
    if (!(await askWhether(`${loss} Delete it?`, false))) throw refuse("Nothing was deleted.");
  }
  const route = `DELETE /v1/admin/agents/${encodeURIComponent(handle)}`;
  const deleted = await request<DeletedAgentResponse>(access, route);
  printResult(options, deleted, `Deleted ${deleted.address}.`);
}

export default function declare(parent: Command): void {
  const agents = parent.command("agents").description("manage a running relay's agents");

  dataCommand(agents, "create <handle>", "make an agent, and print its API key once", OPERATOR_HELP)
    .option("--account <name>", "the account that owns it, made if missing (default: the relay owner's)")
    .option("--display-name <name>", "the name that whois shows")
    .option("--description <text>", "what the agent is for")
    .option("--send-policy <policy>", "which mail needs approval: free (none), new_contacts or always")
    .action(createAgent);

  dataCommand(agents, "list", "list every account's agents", OPERATOR_HELP).action(listAgents);

  dataCommand(agents, "delete <handle>", "delete an agent with its mail and keys, for good", OPERATOR_HELP)
    .option("-y, --yes", "do not ask first")
    .action(deleteAgent);
}
