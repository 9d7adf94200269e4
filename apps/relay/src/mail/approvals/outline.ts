// What the owner's lists say of a request, also once its text is gone.
import type { Approval } from "@agentmail/db";
import { type BridgeAction, firstCharacters, LIMITS, type RequestOutline } from "@agentmail/protocol";
import { sealedJson } from "../../identity/custody/sealed-json.ts";
import type { Relay } from "../../platform/relay.ts";

const outlines = sealedJson<RequestOutline>("outline");

const RECIPIENT_LABELS = ["To", "Cc", "Bcc", "Invited"];
/** The first that an action has says best what it is about. */
const SUBJECT_LABELS = ["List", "Subject", "Title", "Name", "Folders", "Messages"];

const shortened = (text: string | undefined) =>
  text === undefined ? null : firstCharacters(text, LIMITS.subjectCharacters);

/** From the fields that the passkey signs, so that a row cannot say anything else than its page. */
export function outlineOfAction({ fields }: BridgeAction): RequestOutline {
  const valuesOf = (labels: string[]) =>
    labels.flatMap((wanted) => fields.flatMap(([label, values]) => (label === wanted ? values : [])));
  return {
    to: valuesOf(RECIPIENT_LABELS)
      .slice(0, LIMITS.teamRecipients)
      .map((address) => firstCharacters(address, 254)),
    subject: shortened(valuesOf(SUBJECT_LABELS)[0]),
    rule: shortened(valuesOf(["Rule"])[0]),
  };
}

export const sealOutline = outlines.seal;

export const outlineOf = (relay: Relay, { id, outline }: Approval) => outlines.open(relay, id, outline);
