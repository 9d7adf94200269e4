import type { AgentSummary } from "@agentmail/protocol";
import { Bot, Plus, SearchX } from "lucide-react";
import { Link } from "wouter";
import { agentPath } from "../api/index.ts";
import {
  Avatar,
  Badge,
  Empty,
  LinkButton,
  Page,
  Rows,
  SearchBox,
  useSearchedList,
  WORTH_SEARCHING,
} from "../ui/index.ts";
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

const NO_AGENTS = (
  <Empty icon={Bot} title="No agents yet">
    <p>Make one, paste one line into Claude Code, Cursor or any MCP client, and it has mail.</p>
    <LinkButton href="/new" tone="primary">
      Make your first agent
    </LinkButton>
  </Empty>
);

export function AgentListPage() {
  const { list, onText, isSearching } = useSearchedList<AgentSummary>("/agents", { live: true });
  const searchable = isSearching || list.isPlaceholderData || (list.data?.length ?? 0) > WORTH_SEARCHING;
  return (
    <Page
      title="Agents"
      description="Each has an address, a mailbox and keys of its own."
      action={
        <LinkButton href="/new" tone="primary">
          <Plus />
          New agent
        </LinkButton>
      }
    >
      {searchable && <SearchBox label="Search agents" onText={onText} />}
      <div className="card flush">
        <Rows query={list} empty={searchable ? <Empty icon={SearchX} title="No agent matches" /> : NO_AGENTS}>
          {(agent) => <AgentRow key={agent.handle} agent={agent} />}
        </Rows>
      </div>
    </Page>
  );
}
