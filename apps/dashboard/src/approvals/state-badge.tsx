import type { ApprovalState, ApprovalSummary } from "@agentmail/protocol";
import { Badge } from "../ui/index.ts";
import { ACTION_WORDS, isBridgeAction } from "./bridge-words.ts";

const STATES: Record<ApprovalState, [name: string, tone?: "good" | "warning" | "bad" | "accent"]> = {
  pending: ["Waiting", "warning"],
  approved: ["Approved", "accent"],
  executing: ["Sending", "accent"],
  executed: ["Sent", "good"],
  rejected: ["Rejected"],
  expired: ["Expired"],
  failed: ["Failed", "bad"],
  unknown: ["In doubt", "bad"],
};

/** For a request that sends no mail. */
const OTHER_NAMES: Partial<Record<ApprovalState, string>> = { executing: "Under way", executed: "Done" };

export function StateBadge({ status, tool, refused_recipients, withdrawn }: ApprovalSummary) {
  if (withdrawn) return <Badge>Withdrawn</Badge>;
  if (refused_recipients) return <Badge tone="warning">Partly sent</Badge>;
  const [name, tone] = STATES[status];
  const sends = !isBridgeAction(tool) || ACTION_WORDS[tool].sends;
  return <Badge tone={tone}>{sends ? name : (OTHER_NAMES[status] ?? name)}</Badge>;
}
