import type { Pairing } from "@agentmail/protocol";
import { useSession } from "../api/index.ts";
import { PairingSteps } from "../keys/pair.tsx";
import { Step } from "../keys/steps.tsx";
import { CodeBlock } from "../ui/index.ts";

export function PairBridge({ pairing }: { pairing: Pairing }) {
  return (
    <PairingSteps
      pairing={pairing}
      title="Run this on the machine that is to hold your mail passwords"
      command={`agentmail bridge setup --code ${pairing.code} --url ${useSession().public_url}`}
      remedy="Revoke this bridge, and add another."
    >
      <Step title="Answer its questions there, then start it">
        <p className="hint">It asks for a mail account, and what each of your agents may do with it.</p>
        <CodeBlock text="agentmail bridge run" what="run command" />
        <p className="hint">
          To have it come back after a restart, use <code>agentmail bridge service</code>.
        </p>
      </Step>
    </PairingSteps>
  );
}
