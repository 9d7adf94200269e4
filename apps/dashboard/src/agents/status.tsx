import type { AgentSummary } from "@agentmail/protocol";
import { Laptop, Lock, LockOpen, MailX, Pause, Repeat, ShieldCheck } from "lucide-react";
import { Badge, When } from "../ui/index.ts";

/** `unlocked` is absent where it is not known. */
export function AgentBadges({ agent, unlocked }: { agent: AgentSummary; unlocked?: boolean }) {
  const lock = unlocked ? "Unlocked" : "Locked";
  return (
    <>
      {agent.paused && (
        <Badge tone="warning" icon={Pause}>
          Paused
        </Badge>
      )}
      {agent.loop && (
        <Badge tone="bad" icon={Repeat}>
          Loop stopped
        </Badge>
      )}
      {agent.refusing && (
        <Badge tone="bad" icon={MailX}>
          Refusing mail
        </Badge>
      )}
      {agent.send_policy !== "free" && <Badge icon={ShieldCheck}>Needs approval</Badge>}
      {agent.custody === "local" && <Badge icon={Laptop}>Local keys</Badge>}
      {agent.custody === "passphrase" && (
        <Badge icon={unlocked ? LockOpen : Lock}>{unlocked === undefined ? "Passphrase" : lock}</Badge>
      )}
    </>
  );
}

export const LastSeen = ({ agent }: { agent: AgentSummary }) => (
  <When label="Seen" value={agent.last_seen_at} never="Not connected yet" />
);
