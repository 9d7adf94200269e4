// What an agent is told of a message that waits for its owner.

import {
  APPROVAL_OUTCOMES,
  type Decision,
  firstCharacters,
  formatTime,
  type Held,
  LIMITS,
  type NotExecuted,
  type ToolResult,
} from "@agentmail/protocol";
import type { Draft } from "./content.ts";
import { isLarge } from "./files/listing.ts";
import type { Mailbox } from "./mailbox.ts";
import { formatAddresses } from "./present.ts";

type Unsent = Exclude<ToolResult<"send_message">, { status: "stored" }>;

const PREVIEW_CHARACTERS = 500;
const AWAIT_DECISION =
  "Nothing is sent yet. Give your user the approval_url: their approval sends it, with no further call from you. wait_for_mail tells you when they have decided, and this call with request_id gives the outcome.";

const ENDINGS = {
  rejected:
    "Nothing was sent. Do not send it another way. If the note asks for changes, send a new message with them.",
  expired:
    "Nothing was sent, because the time ran out. Ask your user (write to human) before you request it again.",
  executing: "It is approved, and under way. wait_for_mail tells you when it has ended.",
  unknown: "The relay failed while sending it. Check get_sent before you request it again.",
};

const WITHDRAWN = "Nothing was done. Your user did not reject it: the note says why it was withdrawn.";

export function previewBody(whole: string) {
  const body = firstCharacters(whole, PREVIEW_CHARACTERS);
  return { body, truncated: body !== whole };
}

export const previewOf = (mailbox: Mailbox, draft: Draft) => ({
  to: formatAddresses(mailbox, draft.to),
  cc: formatAddresses(mailbox, draft.cc),
  subject: draft.subject,
  ...previewBody(draft.body),
  attachments: (draft.attachments ?? []).map((file) => (isLarge(file) ? file.listed : file).name),
});

export function presentHeld<Preview>(
  held: Held,
  preview: Preview,
): Omit<Unsent, "preview"> & { preview?: Preview } {
  if (held.state === "rate_limited") {
    const next = `Nothing was sent: ${LIMITS.openRequests} of your requests wait for your user already. Ask them (write to human) to decide some.`;
    return { status: "rate_limited", retry_after: held.retryAfter, next };
  }
  return {
    status: "approval_required",
    request_id: held.id,
    preview,
    approval_url: held.url,
    expires_at: formatTime(held.expiresAt),
    next: AWAIT_DECISION,
  };
}

export function presentUnsent(request_id: string, redeemed: NotExecuted): Omit<Unsent, "preview"> {
  if (redeemed.state === "pending") {
    const { url: approval_url, expiresAt } = redeemed;
    return {
      status: "awaiting_approval",
      request_id,
      approval_url,
      expires_at: formatTime(expiresAt),
      next: AWAIT_DECISION,
    };
  }
  const ending = { status: redeemed.state, request_id, next: ENDINGS[redeemed.state] };
  if (redeemed.state !== "rejected") return ending;
  const { note, by } = redeemed;
  return { ...ending, note, rejected_by: by, ...(by === "bridge" && { next: WITHDRAWN }) };
}

export function presentDecision({ id, state }: Decision) {
  const outcome = APPROVAL_OUTCOMES.find((known) => known === state);
  return {
    request_id: id,
    status: state === "rejected" || state === "expired" ? state : ("approved" as const),
    outcome,
    next:
      outcome === "executed"
        ? "It has been carried out. Your call with this request_id gives the result."
        : "Repeat your call with this request_id for the outcome and any note.",
  };
}
