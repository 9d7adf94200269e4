import type { ApprovalState } from "@agentmail/protocol";

/** Only a bridge, which itself sees to it that nothing is done twice, goes back to `approved` or clears up a doubt. */
const STEPS: Partial<Record<ApprovalState, readonly ApprovalState[]>> = {
  pending: ["approved", "rejected", "expired"],
  approved: ["executing", "rejected", "expired"],
  executing: ["executed", "failed", "unknown", "approved"],
  unknown: ["executed", "failed"],
};

/** Each has a deadline. */
const OPEN_STATES = ["pending", "approved", "executing"];

export const isOpen = (state: ApprovalState) => OPEN_STATES.includes(state);

export const canBecome = (from: ApprovalState, to: ApprovalState) => STEPS[from]?.includes(to) ?? false;

export const whenOverdue = (state: ApprovalState): ApprovalState =>
  state === "executing" ? "unknown" : "expired";
