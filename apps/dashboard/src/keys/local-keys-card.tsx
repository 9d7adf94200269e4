import type { AgentDetail, Pairing } from "@agentmail/protocol";
import { useState } from "react";
import { account } from "../api/request.ts";
import { ConfirmHandle, requireHandle } from "../ui/confirm-handle.tsx";
import { CodeBlock } from "../ui/copy.tsx";
import { Dialog, FormButton } from "../ui/dialog.tsx";
import type { Values } from "../ui/form.tsx";
import { Card } from "../ui/page.tsx";
import { type Order, Pair } from "./pair.tsx";

export function LocalKeysCard({ agent: { handle, address, fingerprint } }: { agent: AgentDetail }) {
  const [pairing, setPairing] = useState<Order | null>(null);
  async function startOver(values: Values): Promise<void> {
    requireHandle(values, handle, "go on");
    setPairing({ ...(await account<Pairing>("POST", `/pairings/restart/${handle}`)), replaces: fingerprint });
  }
  return (
    <Card
      title="Key pair"
      description="Its private half is only on the machine that was paired, where agentmail keys show prints this fingerprint."
      action={
        <FormButton
          label="Pair again"
          button={{ tone: "danger" }}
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
      {pairing && (
        <Dialog title={`Pair ${address}`} wide onClose={() => setPairing(null)}>
          <Pair pairing={pairing} />
        </Dialog>
      )}
    </Card>
  );
}
