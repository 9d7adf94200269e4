import { listAliases, listReachable } from "@agentmail/db";
import { EVERYONE } from "@agentmail/mailbox";
import { LIMITS, type ReplyOf } from "@agentmail/protocol";
import type { Caller } from "../../identity/authenticate.ts";
import type { Relay } from "../../platform/relay.ts";

export async function listTeam({ db, domains }: Relay, caller: Caller): Promise<ReplyOf<"list_team">> {
  const page = { query: "", after: "", limit: LIMITS.teamRecipients + 1 };
  const [agents, aliases] = await Promise.all([
    listReachable(db, domains, caller, "team", page),
    caller.hasAliases ? listAliases(db, caller.accountId, [EVERYONE]) : [],
  ]);
  return { members: agents.map(({ handle }) => handle), hasAlias: aliases.length > 0 };
}
