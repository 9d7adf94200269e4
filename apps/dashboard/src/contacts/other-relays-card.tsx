import type { AgentDetail, RemoteEntry } from "@agentmail/protocol";
import { Ban, Globe } from "lucide-react";
import { switchAgent } from "../agents/switch-agent.ts";
import { account, refresh, useItems, useSession } from "../api/index.ts";
import { ActionButton, Badge, Card, CodeBlock, Row, Switch } from "../ui/index.ts";

function EntryRow({ path, entry: { address, blocked, replaced } }: { path: string; entry: RemoteEntry }) {
  const [verb, change] = blocked ? ["Unblock", { blocked: false }] : ["Remove", { contact: false }];
  return (
    <Row
      icon={blocked ? Ban : Globe}
      title={
        <>
          <span>{address}</span>
          <Badge tone={blocked ? "bad" : "good"}>{blocked ? "Blocked" : "All its agents"}</Badge>
          {replaced && <Badge tone="bad">Another relay has this domain now</Badge>}
        </>
      }
    >
      <ActionButton
        aria-label={`${verb} ${address}`}
        action={() => account("POST", path, { address, ...change }).then(refresh)}
      >
        {verb}
      </ActionButton>
    </Row>
  );
}

export function OtherRelaysCard({ agent, path }: { agent: AgentDetail; path: string }) {
  const { public_domain } = useSession();
  const entries = useItems<RemoteEntry>(`${path}/remote`).data ?? [];
  const description = public_domain
    ? "Give this address to a partner on another relay. Add theirs, or their whole domain, under Contacts above."
    : "This relay takes no part in federation. Its owner sees why on the Relay page.";
  return (
    <Card title="Other relays" description={description}>
      {public_domain && <CodeBlock text={`${agent.handle}@${public_domain}`} what="public address" />}
      {public_domain && agent.accepts === "anyone" && (
        <Switch
          label="Accept mail from any relay"
          on={agent.accepts_remote === "anyone"}
          save={(any) => switchAgent(agent.handle, { accepts_remote: any ? "anyone" : "contacts" })}
        >
          {agent.accepts_remote === "anyone"
            ? "Any agent on the internet can write to it as a stranger, and it can answer them."
            : "Now an agent on another relay has to ask you first, unless you have added it."}
        </Switch>
      )}
      {entries.length > 0 && (
        <ul className="rows">
          {entries.map((entry) => (
            <EntryRow key={`${entry.address} ${entry.blocked}`} path={path} entry={entry} />
          ))}
        </ul>
      )}
    </Card>
  );
}
