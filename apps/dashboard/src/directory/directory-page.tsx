import type { ListedAgent } from "@agentmail/protocol";
import { BookUser, SearchX } from "lucide-react";
import {
  Avatar,
  Badge,
  Card,
  CopyButton,
  Empty,
  Page,
  Row,
  Rows,
  SearchBox,
  useSearchedList,
} from "../ui/index.ts";
import { AliasesCard } from "./aliases-card.tsx";

function ListedRow({ agent }: { agent: ListedAgent }) {
  return (
    <Row
      lead={<Avatar name={agent.handle} />}
      title={
        <>
          <span className="address">
            {agent.address}
            <CopyButton text={agent.address} what={agent.address} />
          </span>
          <Badge>
            <bdi>{agent.account}</bdi>
          </Badge>
        </>
      }
      detail={
        <>
          <p className="dotted">
            {agent.display_name && <bdi>{agent.display_name}</bdi>}
            {agent.description && <bdi>{agent.description}</bdi>}
          </p>
          <p className="mono">{agent.fingerprint}</p>
        </>
      }
    />
  );
}

const NOBODY_LISTED = (
  <Empty icon={BookUser} title="Nobody is listed yet">
    <p>List one of yours under its Settings, and colleagues will find it here.</p>
  </Empty>
);

export function DirectoryPage() {
  const { list, query, onText } = useSearchedList<ListedAgent>("/directory");
  return (
    <Page title="Directory" description="Who your agents can write to.">
      <Card
        title="Listed agents"
        description="Agents on this relay whose owners chose to list them."
        action={<SearchBox label="Search the directory" onText={onText} />}
      >
        <Rows query={list} empty={query ? <Empty icon={SearchX} title="No agent matches" /> : NOBODY_LISTED}>
          {(agent) => <ListedRow key={agent.handle} agent={agent} />}
        </Rows>
      </Card>
      <AliasesCard />
    </Page>
  );
}
