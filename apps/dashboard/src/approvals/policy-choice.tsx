import type { AgentSummary, SendPolicy } from "@agentmail/protocol";
import { useState } from "react";
import { switchAgent } from "../agents/switch-agent.ts";
import { useSession } from "../api/index.ts";
import { Card, Choice, Form } from "../ui/index.ts";

const POLICIES = [
  { value: "free", label: "None", description: "It sends as it likes." },
  {
    value: "new_contacts",
    label: "To new contacts",
    description: "Anyone whom you have not added, or approved before.",
  },
  { value: "always", label: "All", description: "Every message waits for you." },
] as const;

export function PolicyChoice({ value, onChange }: { value: SendPolicy; onChange(policy: SendPolicy): void }) {
  if (!useSession().account?.has_passkey) {
    return (
      <p className="hint">Once you have added a passkey, you can have its mail wait for your approval.</p>
    );
  }
  return (
    <>
      <Choice
        legend="Which mail needs your approval"
        look="cards"
        options={POLICIES}
        value={value}
        onChange={onChange}
      />
      {value !== "free" && (
        <p className="hint">
          Changes to your account then take a passkey check. The relay can read a message while it waits.
          Approval does not hold against an agent that can act as the relay's own system user, nor against a
          relay that forges this page.
        </p>
      )}
    </>
  );
}

export function PolicyCard({ agent }: { agent: AgentSummary }) {
  const [send_policy, setPolicy] = useState(agent.send_policy);
  const choice = <PolicyChoice value={send_policy} onChange={setPolicy} />;
  if (!useSession().account?.has_passkey) return <Card title="Approval">{choice}</Card>;
  // Not saved at once, because the arrow keys pass through "None".
  return (
    <Card title="Approval">
      <Form submit="Set policy" done="Set" onSubmit={() => switchAgent(agent.handle, { send_policy })}>
        {choice}
        {agent.custody === "local" && send_policy !== "free" && (
          <p className="hint">
            Its machine has to agree to that, with <code>agentmail keys review on</code>.
          </p>
        )}
      </Form>
    </Card>
  );
}
