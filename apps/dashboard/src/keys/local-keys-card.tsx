import type { AgentDetail, Pairing } from "@agentmail/protocol";
import { requestSecret } from "../secrets/request-secret.tsx";
import { Card, CodeBlock, ConfirmHandle, FormButton, requireHandle, type Values } from "../ui/index.ts";
import { pairingSecret } from "./pair.tsx";

export function LocalKeysCard({ agent: { handle, address, fingerprint } }: { agent: AgentDetail }) {
  async function startOver(values: Values): Promise<void> {
    requireHandle(values, handle, "go on");
    await requestSecret<Pairing>({
      path: `/pairings/restart/${handle}`,
      risk: "A pairing code may have been made, but has not reached you.",
      remedy: "The agent keeps its keys and mail, because nobody has that code.",
      show: (pairing) => pairingSecret({ ...pairing, replaces: fingerprint }, address),
    });
  }
  return (
    <Card
      title="Key pair"
      description="Its private half is only on the machine that was paired, where agentmail keys show prints this fingerprint, and agentmail keys rotate replaces it."
      action={
        <FormButton
          label="Pair again"
          title="Start over with new keys?"
          submit="Make a pairing code"
          tone="danger"
          onSubmit={startOver}
        >
          <p>
            Only if its keys are lost or stolen: to move them, use <code>agentmail keys export</code>. When
            the code is used, all of its mail is deleted and its API keys are revoked, and every correspondent
            has to accept the new key.
          </p>
          <ConfirmHandle handle={handle} />
        </FormButton>
      }
    >
      <CodeBlock text={fingerprint} what="fingerprint" />
    </Card>
  );
}
