import type { AgentSummary } from "@agentmail/protocol";
import { Notice, Time } from "../ui/index.ts";

export function RefusalNotice({ agent: { refusing } }: { agent: AgentSummary }) {
  if (!refusing) return null;
  return (
    <Notice tone="warning">
      Its mailbox had no room for a message from {refusing.from} <Time value={refusing.at} />, and may have
      refused more since. Delete mail from its inbox to make room. A sender that you add under Contacts is no
      longer held to the strangers' share.
    </Notice>
  );
}
