import type { Pairing, PairingState } from "@agentmail/protocol";
import { LIMITS } from "@agentmail/protocol";
import type { ReactNode } from "react";
import { codeOf, useAccountQuery, useSession } from "../api/index.ts";
import type { Secret } from "../secrets/secret-dialog.tsx";
import { CodeBlock, ErrorText } from "../ui/index.ts";
import { Step, Steps } from "./steps.tsx";

/** `replaces` is the fingerprint of the lost keys, where the agent starts over. */
export type Order = Pairing & { replaces?: string };

export function usePairedFingerprint({ id }: Pairing) {
  const { data, error } = useAccountQuery<PairingState>(`/pairings/${id}`, { live: true });
  return { fingerprint: data?.fingerprint, error };
}

interface PairingStepsProps {
  pairing: Pairing;
  /** Of the first step, which is to run `command`. */
  title: string;
  command: string;
  /** What to do if the fingerprints differ. */
  remedy: string;
  /** The steps that follow. */
  children: ReactNode;
}

export function PairingSteps({ pairing, title, command, remedy, children }: PairingStepsProps) {
  const { fingerprint, error } = usePairedFingerprint(pairing);
  return (
    <Steps label="Steps to pair">
      <Step title={title} state={fingerprint ? "done" : undefined}>
        <CodeBlock text={command} what="pairing command" />
        <p className="hint">
          The code works once, for {LIMITS.pairingMinutes} minutes. Run it yourself, and show it to no agent.
        </p>
      </Step>
      <Step
        title={fingerprint ? "Check that the machine shows this fingerprint" : "Waiting for the machine"}
        state={fingerprint ? "done" : "waiting"}
      >
        {fingerprint && <CodeBlock text={fingerprint} what="fingerprint" />}
        {fingerprint && (
          <p className="hint">
            If it shows another, or an error, someone else may have used the code. {remedy}
          </p>
        )}
        {error && (
          <ErrorText>
            {codeOf(error) === "NOT_FOUND" ? "The code is no longer good. Start again." : error.message}
          </ErrorText>
        )}
      </Step>
      {children}
    </Steps>
  );
}

export const pairingSecret = (pairing: Order, address: string): Secret => ({
  title: `Pair ${address}`,
  wide: true,
  content: <Pair pairing={pairing} />,
  confirm: "I have the command",
});

/** From a pairing code to a connected client. */
export function Pair({ pairing }: { pairing: Order }) {
  const { code, handle, send_policy, replaces } = pairing;
  const command = [
    `agentmail pair ${code} --url ${useSession().public_url}`,
    ...(replaces ? [`--replaces ${replaces.replaceAll(" ", "-")}`] : []),
    ...(send_policy === "free" ? [] : ["--review"]),
  ].join(" ");
  return (
    <PairingSteps
      pairing={pairing}
      title="Run this on the machine that is to hold its keys"
      command={command}
      remedy="Pair again, under the agent's Keys, shuts them out."
    >
      <Step title="Add it to a client there, such as Claude Code">
        <CodeBlock text={`agentmail connect claude-code --profile ${handle}`} what="connect command" />
      </Step>
    </PairingSteps>
  );
}
