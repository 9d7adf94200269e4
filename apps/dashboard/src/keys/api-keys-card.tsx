import type { AgentDetail, ApiKeySummary, IssuedApiKey, Scope } from "@agentmail/protocol";
import { KeyRound, Plus } from "lucide-react";
import { useState } from "react";
import { account, agentPath, useItems } from "../api/index.ts";
import { requestSecret } from "../secrets/request-secret.tsx";
import { Card, Empty, Field, FormButton, Row, Rows } from "../ui/index.ts";
import { apiKeySecret } from "./connect.tsx";
import { endAfter, LifeField, ScopeBadge, ScopeChoice, UseAndEnd } from "./terms-fields.tsx";

function KeyRow({ path, address, apiKey }: { path: string; address: string; apiKey: ApiKeySummary }) {
  const { id, name, hint } = apiKey;
  return (
    <Row
      icon={KeyRound}
      title={
        <>
          <bdi>{name}</bdi>
          {hint && <code>am_live_…{hint}</code>}
          <ScopeBadge scope={apiKey.scope} />
        </>
      }
      detail={<UseAndEnd {...apiKey} />}
    >
      <FormButton
        label="Rotate"
        button={{ "aria-label": `Rotate ${name}` }}
        title={`Rotate “${name}”?`}
        submit="Rotate key"
        onSubmit={() =>
          requestSecret<IssuedApiKey>({
            path: `${path}/${id}/rotate`,
            risk: `The key “${name}” may have stopped working, and its replacement has not reached you.`,
            remedy: "Rotate it again later, which replaces whichever key is in force.",
            show: (issued) => apiKeySecret(issued, address),
          })
        }
      >
        <p>You get a new key with the same name, scope and end. This one stops working at once.</p>
      </FormButton>
      <FormButton
        label="Revoke"
        button={{ "aria-label": `Revoke ${name}` }}
        title={`Revoke “${name}”?`}
        submit="Revoke key"
        tone="danger"
        onSubmit={() => account("DELETE", `${path}/${id}`)}
      >
        <p>
          Every client that uses it is refused from its next call on. The agent's mail and other keys stay.
        </p>
      </FormButton>
    </Row>
  );
}

export function ApiKeysCard({ agent }: { agent: AgentDetail }) {
  const path = agentPath(agent.handle, "/api-keys");
  const keys = useItems<ApiKeySummary>(path, { live: true });
  const [scope, setScope] = useState<Scope>("full");
  return (
    <Card
      title="API keys"
      description="Make one for each machine, so that you can revoke one alone."
      action={
        <FormButton
          label="New key"
          button={{ icon: Plus }}
          title="New API key"
          submit="Create key"
          onSubmit={({ name, expires_at }) =>
            requestSecret<IssuedApiKey>({
              path,
              body: { name, scope, expires_at: endAfter(expires_at) },
              risk: `The key “${name}” may have been made, but has not reached you.`,
              remedy: "If it appears under API keys, rotate it to get one that you can use, or revoke it.",
              show: (issued) => apiKeySecret(issued, agent.address),
            })
          }
        >
          <Field name="name" label="Name" placeholder="Such as work laptop" required />
          <ScopeChoice value={scope} onChange={setScope} />
          <LifeField />
        </FormButton>
      }
    >
      <Rows
        query={keys}
        empty={
          <Empty icon={KeyRound} title="No API keys">
            <p>No client can act as {agent.address} until you make one.</p>
          </Empty>
        }
      >
        {(apiKey) => <KeyRow key={apiKey.id} path={path} apiKey={apiKey} address={agent.address} />}
      </Rows>
    </Card>
  );
}
