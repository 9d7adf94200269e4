import { accountOfAgent } from "@agentmail/db";
import {
  agentNotFound,
  type DeletedAgentResponse,
  forbidden,
  formatAddress,
  parseAddress,
} from "@agentmail/protocol";
import { isSupervised } from "../../identity/supervision/supervised.ts";
import { removeAgent } from "../../owner/agents/routes.ts";
import { author, type Relay } from "../../platform/relay.ts";

export async function deleteAsOperator(relay: Relay, named: string): Promise<DeletedAgentResponse> {
  const handle = parseAddress(named, relay.domains);
  const address = formatAddress(handle, relay.domains);
  const accountId = await accountOfAgent(relay.db, handle);
  if (!accountId) throw agentNotFound(address);
  // An agent with a shell on the relay's machine has the operator's token, but not the passkey.
  if (await isSupervised(relay.db, accountId))
    throw forbidden("That agent's account is supervised, so only its owner deletes it, in the dashboard.");
  await removeAgent(relay, author(relay, "admin"), handle);
  return { address, deleted: true };
}
