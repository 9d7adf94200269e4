import type { AgentDetail } from "@agentmail/protocol";
import { RefreshCw } from "lucide-react";
import { account, agentPath } from "../api/index.ts";
import { closeKeys, inWorker } from "../keys-worker/client.ts";
import { Card, CodeBlock, FormButton, type Values } from "../ui/index.ts";
import { PassphraseField } from "./passphrase-fields.tsx";

export function KeyPairCard({ agent }: { agent: AgentDetail }) {
  const { handle } = agent;
  const inBrowser = agent.custody === "passphrase";

  async function rotate({ passphrase = "" }: Values): Promise<void> {
    if (!inBrowser) return account("POST", agentPath(handle, "/keyring/rotate"));
    await inWorker("rotate", handle, passphrase);
    await closeKeys(handle);
  }

  return (
    <Card
      title="Key pair"
      description="It seals and signs this agent's mail. Others can compare its fingerprint with the one that they see."
      action={
        <FormButton
          label="Rotate key pair"
          button={{ icon: RefreshCw }}
          title="Rotate the key pair?"
          submit="Rotate"
          done="Rotated"
          onSubmit={rotate}
        >
          <p>
            New mail is sealed to a new key pair, and old mail stays readable. The old key signs the new one,
            so correspondents follow by themselves. API keys do not change.
            {inBrowser && " The agent is locked until you unlock it again."}
          </p>
          {inBrowser && <PassphraseField />}
        </FormButton>
      }
    >
      <CodeBlock text={agent.fingerprint} what="fingerprint" />
    </Card>
  );
}
