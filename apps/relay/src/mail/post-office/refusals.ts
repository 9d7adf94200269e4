// What a sender is told of a message that was not stored.
import type { DeliveryOutcome } from "@agentmail/db";
import {
  advising,
  agentNotFound,
  counted,
  DAY,
  formatAddress,
  isHumanHandle,
  LIMITS,
  MailError,
  noSuchUpload,
  notAdded,
  notFound,
  secondsUntil,
} from "@agentmail/protocol";
import type { Relay } from "../../platform/relay.ts";
import { relayReplaced } from "../federation/directory.ts";
import { isTaskRefusal, taskRefusal } from "../tasks/refusals.ts";

function noRoom(address: string, share: DeliveryOutcome["outcome"]): string {
  if (share === "mailbox_full")
    return `The mailbox of ${address} has no room for this message, so nobody got it. Try again after that agent has deleted mail, or leave it out.`;
  const senders = share === "account_full" ? "your account's agents, which are strangers to it" : "strangers";
  return `The mailbox of ${address} has no more room for mail from ${senders}, so nobody got this message. Try again after that agent has deleted mail or written to you, or leave it out.`;
}

const NO_ROOM_AT_HUMAN = {
  person: "Your own inbox has no room for this message, so nobody got it. Make room there.",
  agent:
    "Your human's mailbox has no room for this message, so nobody got it. The dashboard tells them so. Its last room is kept for questions: a short one with expects_reply may still fit.",
};

const ofSender = (sender: string, did: string) => ({
  agent: `You have ${did}`,
  person: `${isHumanHandle(sender) ? "You have" : "This agent has"} ${did}`,
});

/** Null for the outcomes that the sender mends by sealing again. */
export function refusalFor(relay: Relay, sender: string, { outcome, recipient, amount }: DeliveryOutcome) {
  const address = formatAddress(recipient ?? sender, relay.domains);
  const now = relay.clock();
  if (isTaskRefusal(outcome)) return taskRefusal(relay, outcome, { holder: recipient });
  switch (outcome) {
    case "no_parent":
      return notFound("message");
    case "no_file":
      return noSuchUpload();
    case "no_thread":
      return notFound("thread");
    case "no_agent":
      return agentNotFound(address);
    // One wording for a block and for contacts only, so that a sender cannot tell that it was singled out.
    case "not_accepted":
      return new MailError("NOT_ACCEPTED", {
        agent: `${address} does not accept mail from you, so nobody got this message. Leave it out, or have your user ask its owner (write to human).`,
        person: `${address} does not accept mail from this agent, so nobody got this message. Leave it out, or ask its owner.`,
      });
    case "not_added":
      return notAdded(address);
    case "relay_replaced":
      return relayReplaced(address);
    case "relay_blocked":
      return new MailError(
        "NOT_ACCEPTED",
        `The owner of this relay has blocked the relay of ${address}, so nobody got this message. Leave it out.`,
      );
    case "long_queue":
      return new MailError(
        "MAILBOX_FULL",
        advising(
          `With this message, the mail that waits for the relay of ${address} would take more room than is kept for it, so nobody got it.`,
          {
            agent: "Send less, or try again once get_sent shows that your earlier mail has left.",
            person: "Send less, or try again once the earlier mail has left.",
          },
        ),
      );
    case "duplicate":
      return new MailError("IDEMPOTENCY_CONFLICT", {
        agent: "This envelope was delivered before. Seal a new one.",
        person: "This message was delivered before. Look under Sent.",
      });
    case "daily_limit":
      return new MailError(
        "RATE_LIMITED",
        ofSender(
          sender,
          `sent today's limit of ${counted(amount, "message")}. The count starts again at 00:00 UTC.`,
        ),
        secondsUntil(now - (now % DAY) + DAY, now),
      );
    case "loop":
      return new MailError(
        "LOOP_DETECTED",
        {
          agent: `You have sent ${relay.settings.loopLimit} messages to ${address} in ${LIMITS.loopMinutes} minutes, which looks like agents answering each other without end. Nobody got this one. Stop, do not try again or write to other agents about it, and ask your human (write to human) how to go on.`,
          person: `This agent has sent ${relay.settings.loopLimit} messages to ${address} in ${LIMITS.loopMinutes} minutes, so the loop brake stopped this one, and nobody got it. Press “Let it go on” on the agent's page, or wait.`,
        },
        amount,
      );
    case "mailbox_full":
    case "strangers_full":
    case "account_full":
      return new MailError(
        "MAILBOX_FULL",
        isHumanHandle(recipient ?? "") ? NO_ROOM_AT_HUMAN : noRoom(address, outcome),
      );
    case "too_large":
      return new MailError(
        "MAILBOX_FULL",
        `This message is larger than all the room that the mailbox of ${address} has for mail from you, so nobody got it. Send less, such as a compressed file, or leave that agent out. The relay's owner can raise its quota.`,
      );
    case "too_many_tasks":
      return new MailError(
        "MAILBOX_FULL",
        `${address} has all the tasks and questions that it takes from strangers, so nobody got this task. Cancel some of yours, or try again after that agent has written to you.`,
      );
    case "questions_full":
      return new MailError("MAILBOX_FULL", {
        agent:
          "Your unanswered questions take all the room that is kept for them, so nobody got this one. List them with get_sent and awaiting_reply, and remove with delete_message those that no longer matter. Or send this without expects_reply.",
        person:
          "This agent's unanswered questions take all the room that is kept for them, so nobody got this one. Under Sent, delete those that no longer matter.",
      });
    default:
      return null;
  }
}
