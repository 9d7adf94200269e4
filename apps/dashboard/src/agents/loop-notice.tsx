import type { AgentSummary } from "@agentmail/protocol";
import { account, agentPath, refresh } from "../api/index.ts";
import { ActionButton, Notice, Time } from "../ui/index.ts";

export function LoopNotice({ agent: { handle, loop } }: { agent: AgentSummary }) {
  if (!loop) return null;
  const release = () => account("DELETE", agentPath(handle, "/loop")).then(refresh);
  return (
    <Notice tone="warning" action={<ActionButton action={release}>Let it go on</ActionButton>}>
      The loop brake stopped its mail to {loop.to} <Time value={loop.at} />, and told it to ask you. Look at
      what it sent. The brake lifts within ten minutes, so if it is going round in circles, pause it under
      Settings.
    </Notice>
  );
}
