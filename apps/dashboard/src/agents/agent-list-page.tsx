import type { AgentSummary } from "@agentmail/protocol";
import { Bot, Plus, SearchX } from "lucide-react";
import { useState } from "react";
import { Link } from "wouter";
import { useNamedList } from "../api/queries.ts";
import { agentPath } from "../api/request.ts";
import { SearchBox, WORTH_SEARCHING } from "../ui/choices.tsx";
import { Avatar, Badge, More, Page } from "../ui/page.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { useDebounced } from "../ui/use-debounced.ts";
import { AgentBadges, LastSeen } from "./status.tsx";
import { Usage } from "./usage.tsx";

function AgentRow({ agent }: { agent: AgentSummary }) {
  return (
    <li className="row agent-row">
      <Avatar name={agent.handle} />
      <div className="row-text">
        <div className="row-title">
          <Link href={agentPath(agent.handle)} className="stretched">
            <bdi>{agent.display_name ?? agent.handle}</bdi>
          </Link>
          {agent.unread > 0 && <Badge tone="accent">{agent.unread} unread</Badge>}
          <AgentBadges agent={agent} />
        </div>
        <div className="hint dotted">
          <span>{agent.address}</span>
          <LastSeen agent={agent} />
        </div>
      </div>
      <Usage usage={agent.usage} />
    </li>
  );
}

export function AgentListPage() {
  const [text, setText] = useState("");
  const query = useDebounced(text.trim());
  const list = useNamedList<AgentSummary>("/agents", { query, live: true });
  const searchable =
    text !== "" || query !== "" || list.isPlaceholderData || (list.data?.length ?? 0) > WORTH_SEARCHING;
  return (
    <Page
      title="Agents"
      description="Each has an address, a mailbox and keys of its own."
      action={
        <Link href="/new" className="button primary">
          <Plus />
          New agent
        </Link>
      }
    >
      {searchable && <SearchBox label="Search agents" onText={setText} />}
      <div className="card flush">
        <Loaded query={list}>
          {(agents) => {
            if (agents.length > 0) {
              return (
                <ul className="rows">
                  {agents.map((agent) => (
                    <AgentRow key={agent.handle} agent={agent} />
                  ))}
                </ul>
              );
            }
            if (searchable) return <Empty icon={SearchX} title="No agent matches" />;
            return (
              <Empty icon={Bot} title="No agents yet">
                <p>Make one, paste one line into Claude Code, Cursor or any MCP client, and it has mail.</p>
                <Link href="/new" className="button primary">
                  Make your first agent
                </Link>
              </Empty>
            );
          }}
        </Loaded>
        <More query={list} />
      </div>
    </Page>
  );
}
