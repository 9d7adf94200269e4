// What a card says and offers now. A press counts only for a button that this gives at that moment.
import { DAY, LIMITS } from "@agentmail/protocol";
import type { Bridge } from "../bridge.ts";
import { bridgeCommand } from "../profile.ts";
import { type HeldRequest, ruleOf } from "../store/requests.ts";
import { isApproving } from "./approving.ts";

const BUTTONS = { approve: "Approve", reject: "Reject", change: "Ask for changes", renew: "Renew" };
export type Button = keyof typeof BUTTONS;

export interface Face {
  standing: string;
  buttons: Button[];
  isFinal: boolean;
}

const final = (standing: string): Face => ({ standing, buttons: [], isFinal: true });
const passing = (standing: string, ...buttons: Button[]): Face => ({ standing, buttons, isFinal: false });

export function faceOf(
  { db, folder, clock }: Pick<Bridge, "db" | "folder" | "clock">,
  request: HeldRequest,
  { isWhole, isApproved }: { isWhole: boolean; isApproved: boolean },
): Face {
  const { state, decision, note, tool, plan, expiresAt } = request;
  const see = () => `See: ${bridgeCommand(folder, "log")}`;
  if (state === "executed") {
    if (plan.kind !== "mail") return final("Done.");
    return final(plan.isEdited ? "Sent, with your edit." : "Sent.");
  }
  if (state === "failed") return final(`It was not carried out. ${see()}`);
  if (state === "unknown") return passing(`It is not known whether this was carried out. ${see()}`);
  if (state === "executing") return passing("It is being carried out.");
  if (decision === "rejected")
    return final(note ? "Sent back with your note." : "Rejected. Nothing was done.");
  if (decision === "renewed") return final("Renewed. It comes again as a new request.");
  if (decision === "expired") {
    const expired = "Expired. Nothing was done.";
    const isRenewable = tool === "rule_reply" && clock() < expiresAt + LIMITS.draftRenewalDays * DAY;
    return isRenewable ? passing(expired, "renew") : final(expired);
  }
  if (isApproved) {
    const standing = request.isApprovedHere ? "Approved, and not carried out yet." : "Your approval is void.";
    return passing(standing, "reject");
  }
  if (ruleOf(request)?.hasGap)
    return passing("It has a gap for you to fill in, on its page.", "reject", "change");
  return isWhole && clock() < expiresAt && isApproving(db)
    ? passing("It waits for you.", "approve", "reject", "change")
    : passing("It waits for you. To approve it, open its page.", "reject", "change");
}

export const callbackData = (button: Button, request: string) => `${button}:${request}`;

export const keyboardOf = ({ buttons }: Face, request: string) => ({
  inline_keyboard: buttons.map((button) => [
    { text: BUTTONS[button], callback_data: callbackData(button, request) },
  ]),
});
