import { CodeBlock } from "../ui/index.ts";

/** A pin on the relay does not bind a local agent. */
export function LocalPinAdvice({ address = "ADDRESS", fingerprint = "FINGERPRINT" }) {
  return (
    <>
      <p>
        Your agent pins keys on its own machine. Afterwards, run this there with the fingerprint that the
        other owner gave you, so that not even this relay can swap the key:
      </p>
      <CodeBlock text={`agentmail keys trust ${address} ${fingerprint}`} what="command" />
    </>
  );
}
