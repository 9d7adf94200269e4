import type { AgentDetail, ConnectedApp } from "@agentmail/protocol";
import { AppWindow } from "lucide-react";
import { account, agentPath, useItems, useSession } from "../api/index.ts";
import { ScopeBadge } from "../keys/terms-fields.tsx";
import { Card, CodeBlock, FormButton, Row, Rows, UseAndAge } from "../ui/index.ts";

function AppRow({ path, app }: { path: string; app: ConnectedApp }) {
  return (
    <Row
      icon={AppWindow}
      title={
        <>
          <bdi>{app.name}</bdi>
          <code>{app.returns_to}</code>
          <ScopeBadge scope={app.scope} />
        </>
      }
      detail={<UseAndAge {...app} />}
    >
      <FormButton
        label="Revoke"
        button={{ "aria-label": `Revoke ${app.name}` }}
        title={`Revoke “${app.name}”?`}
        submit="Revoke access"
        tone="danger"
        onSubmit={() => account("DELETE", `${path}/${app.id}`)}
      >
        <p>It is refused from its next call on, and has to ask you again.</p>
      </FormButton>
    </Row>
  );
}

function obstacleTo({ custody }: AgentDetail, oauth: boolean): string | null {
  if (custody === "local") return "This agent's keys are on your machine, so these apps cannot act as it.";
  return oauth ? null : "OAuth is off on this relay, so these are refused until it is turned on again.";
}

export function ConnectedAppsCard({ agent }: { agent: AgentDetail }) {
  const { oauth, public_url } = useSession();
  const path = agentPath(agent.handle, "/apps");
  const apps = useItems<ConnectedApp>(path, { live: true });
  const obstacle = obstacleTo(agent, oauth);
  if (obstacle && !apps.data?.length) return null;
  const description =
    obstacle ??
    "claude.ai and ChatGPT take no key. Add this address there as a custom connector, and pick this agent when asked.";
  return (
    <Card title="Connected apps" description={description}>
      <div className="stack">
        {!obstacle && <CodeBlock text={`${public_url}/mcp`} what="connector address" />}
        <Rows query={apps} look="boxed">
          {(app) => <AppRow key={app.id} path={path} app={app} />}
        </Rows>
      </div>
    </Card>
  );
}
