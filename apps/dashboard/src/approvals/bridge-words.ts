// How a request that a bridge would carry out is spoken of. Its details are sealed once it is decided.
import {
  type ApprovalState,
  type BridgeDeed,
  isGatedBridgeTool,
  isOwnRequest,
  LIMITS,
  type OwnRequest,
} from "@agentmail/protocol";
import { counted } from "../ui/format.ts";

/** `place` is where the owner can see whether it was done. */
const MAIL = {
  realm: "real mail",
  badge: "Real mail",
  place: "the Sent folder of your mail account",
  sends: false,
};
const SENDING = { ...MAIL, sends: true };
const TRASHING = { ...MAIL, place: "the Trash folder of your mail account" };
const CALENDAR = {
  realm: "your real calendar",
  badge: "Real calendar",
  place: "your calendar",
  sends: false,
};
const DRIVE = { realm: "your real Drive", badge: "Real Drive", place: "your Google Drive", sends: false };

const SETTING = { realm: "a change to your bridge", badge: null, place: null, sends: false };

interface Deed {
  realm: string;
  badge: string | null;
  place: string | null;
  sends: boolean;
  name: string;
  wish: string;
}

export const DEEDS: Record<BridgeDeed, Deed> = {
  send_mail: { ...SENDING, name: "Send an email", wish: "send an email from your real mail account" },
  reply_mail: { ...SENDING, name: "Reply to an email", wish: "send a reply from your real mail account" },
  trash_messages: {
    ...TRASHING,
    name: "Move email to Trash",
    wish: "move messages to Trash in your real mail account",
  },
  trash_folder: {
    ...TRASHING,
    name: "Move a folder to Trash",
    wish: "move a folder to Trash in your real mail account",
  },
  unsubscribe: { ...MAIL, name: "Unsubscribe from a list", wish: "take your real address off a list" },
  create_event: { ...CALENDAR, name: "Create an event", wish: "create an event" },
  delete_event: { ...CALENDAR, name: "Delete an event", wish: "delete an event" },
  drive_upload_file: { ...DRIVE, name: "Upload a file to Drive", wish: "upload a file" },
  drive_trash_file: { ...DRIVE, name: "Move a file to Trash", wish: "move a file to Trash" },
  rule_reply: { ...SENDING, name: "Send a drafted reply", wish: "send a reply from your real mail account" },
  start_rule: { ...SETTING, name: "Start a reply rule", wish: "start a rule that answers your real mail" },
  enable_telegram: {
    ...SETTING,
    name: "Allow approving in Telegram",
    wish: "take your approvals from Telegram, with no passkey",
  },
};

/** Who asks, where it is no agent. */
export const ASKERS: Record<OwnRequest, string> = {
  rule_reply: "A reply rule",
  start_rule: "The bridge",
  enable_telegram: "The bridge",
};

const SETTLED: Partial<Record<BridgeDeed, string>> = {
  start_rule: "The rule has been started.",
  enable_telegram: "Approving in Telegram is on.",
};

export const isBridgeDeed = (tool: string): tool is BridgeDeed =>
  isGatedBridgeTool(tool) || isOwnRequest(tool);

export function bridgeOutcome(tool: BridgeDeed, status: ApprovalState, refused = 0): string {
  if (refused > 0) {
    return `The bridge sent it, but your provider refused ${counted(refused, "recipient")}. The agent has been told which.`;
  }
  const done = DEEDS[tool].sends ? "sent" : "done";
  return {
    pending: "",
    approved: isOwnRequest(tool)
      ? `The bridge will take it up in a moment. If its machine is asleep, it has ${LIMITS.draftHours} hours to do so.`
      : `The agent has been told, and has ${LIMITS.approvalMinutes} minutes to go ahead.`,
    executing: "The bridge is carrying it out.",
    executed:
      done === "sent"
        ? "The bridge sent it from your mail account."
        : (SETTLED[tool] ?? "The bridge carried it out."),
    rejected: `Nothing was ${done}.`,
    expired: `The time ran out, and nothing was ${done}.`,
    failed: "It was approved, but the bridge could not carry it out.",
    unknown: `The bridge cannot tell whether it was ${done}, and will not try again.`,
  }[status];
}
