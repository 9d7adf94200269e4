// What a card says and offers now. A press counts only for a button that this gives at that moment.

import { DAY, isRenewable, LIMITS } from "@agentmail/protocol";
import type { Bridge } from "../../core/bridge.ts";
import { bridgeCommand } from "../../store/profile.ts";
import { type HeldRequest, ruleOf } from "../../store/requests.ts";
import { finalDrafts } from "../rules/advance.ts";
import { isApproving } from "./approving.ts";

const BUTTONS = { approve: "Approve", reject: "Reject", change: "Ask for changes", renew: "Renew" };
export type Button = keyof typeof BUTTONS;

export interface CardView {
  standing: string;
  buttons: Button[];
  isFinal: boolean;
}

const final = (standing: string): CardView => ({ standing, buttons: [], isFinal: true });
const passing = (standing: string, ...buttons: Button[]): CardView => ({ standing, buttons, isFinal: false });

export function cardViewOf(
  bridge: Pick<Bridge, "db" | "folder" | "clock">,
  request: HeldRequest,
  { isWhole, isApproved }: { isWhole: boolean; isApproved: boolean },
): CardView {
  const { db, folder, clock } = bridge;
  const { state, decision, note, tool, plan, expiresAt } = request;
  const see = () => `See: ${bridgeCommand(folder, "log")}`;
  if (state === "executed") {
    if (plan.kind !== "mail") return final("Done.");
    return final(plan.isEdited ? "Sent, with your edit." : "Sent.");
  }
  if (request.renewal !== null) return final("Renewed. It comes again as a new request.");
  const renewable = (standing: string) =>
    isRenewable(tool) && clock() < expiresAt + LIMITS.renewalDays * DAY
      ? passing(standing, "renew")
      : final(standing);
  if (state === "failed") return renewable(`It was not carried out. ${see()}`);
  if (state === "unknown") return passing(`It is not known whether this was carried out. ${see()}`);
  if (state === "executing") return passing("It is being carried out.");
  if (decision === "rejected")
    return final(note ? "Sent back with your note." : "Rejected. Nothing was done.");
  if (decision === "withdrawn") return final(`Withdrawn. ${note}`);
  if (decision === "expired") return renewable("Expired. Nothing was done.");
  if (request.attempts > 0)
    return passing("Approved. The mail server is away, and it is tried again.", "reject");
  const otherwise: Button[] = finalDrafts(bridge).has(request.id) ? ["reject"] : ["reject", "change"];
  if (isApproved) {
    const standing = request.isApprovedHere ? "Approved, and not carried out yet." : "Your approval is void.";
    return passing(standing, "reject");
  }
  if (ruleOf(request)?.hasGap) return passing("It has a gap for you to fill in, on its page.", ...otherwise);
  return isWhole && clock() < expiresAt && isApproving(db)
    ? passing("It waits for you.", "approve", ...otherwise)
    : passing("It waits for you. To approve it, open its page.", ...otherwise);
}

export const callbackData = (button: Button, request: string) => `${button}:${request}`;

export const keyboardOf = ({ buttons }: CardView, request: string) => ({
  inline_keyboard: buttons.map((button) => [
    { text: BUTTONS[button], callback_data: callbackData(button, request) },
  ]),
});
