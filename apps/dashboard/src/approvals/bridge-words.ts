// How a request that a bridge would carry out is spoken of. Its text is gone once it is decided.
import {
  type ApprovalDetail,
  type BridgeActionName,
  isGatedBridgeTool,
  isOwnRequest,
  LIMITS,
  type OwnRequest,
} from "@agentmail/protocol";
import { counted } from "../ui/index.ts";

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

export const ACTION_WORDS = {
  send_mail: { ...SENDING, name: "Send an email", wish: "send an email from your real mail account" },
  reply_mail: { ...SENDING, name: "Reply to an email", wish: "send a reply from your real mail account" },
  move_messages: {
    ...MAIL,
    place: "the Junk folder of your mail account",
    name: "Move email to Junk",
    wish: "move messages to Junk in your real mail account",
  },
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
} satisfies Record<BridgeActionName, { name: string; wish: string; place: string | null }>;

/** Who asks, where it is no agent. */
export const ASKERS: Record<OwnRequest, string> = {
  rule_reply: "A reply rule",
  start_rule: "The bridge",
  enable_telegram: "The bridge",
};

const SETTLED: Partial<Record<BridgeActionName, string>> = {
  start_rule: "The rule has been started.",
  enable_telegram: "Approving in Telegram is on.",
};

export const isBridgeAction = (tool: string): tool is BridgeActionName =>
  isGatedBridgeTool(tool) || isOwnRequest(tool);

export const NO_NEW_DRAFT =
  "The rule writes no new draft: it is stopped or removed, or has rewritten this one five times.";

export function bridgeOutcome(tool: BridgeActionName, request: ApprovalDetail): string {
  const { status, refused_recipients: refused = 0, failure, withdrawn } = request;
  if (refused > 0) return `The bridge sent it, but your provider refused ${counted(refused, "recipient")}.`;
  const done = ACTION_WORDS[tool].sends ? "sent" : "done";
  return {
    pending: "",
    approved: failure
      ? "It has not gone out yet. The bridge keeps trying for an hour."
      : `The bridge will take it up in a moment. If its machine is asleep, it has ${LIMITS.approvedHours} hours to do so.`,
    executing: "The bridge is carrying it out.",
    executed:
      done === "sent"
        ? "The bridge sent it from your mail account."
        : (SETTLED[tool] ?? "The bridge carried it out."),
    rejected: withdrawn ? `It is no longer asked for, and nothing was ${done}.` : `Nothing was ${done}.`,
    expired: `The time ran out, and nothing was ${done}.`,
    failed: "It was approved, but the bridge could not carry it out.",
    unknown: `The bridge cannot tell whether it was ${done}, and will not try again.`,
  }[status];
}
