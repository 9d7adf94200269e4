import { fieldError, LIMITS, MailError, notFound } from "@agentmail/protocol";
import type { Handler } from "./handler.ts";

const REFUSALS = {
  not_found: () => notFound("message"),
  not_received: () =>
    fieldError("unread", 'You sent this message, and only received mail can be unread. Leave "unread" out.'),
  too_many_kept: () =>
    new MailError(
      "MAILBOX_FULL",
      `You can keep ${LIMITS.keptMessages} messages, as large together as your mailbox, and this one does not fit. Nothing was changed. Delete kept mail, or set its "keep" to false.`,
    ),
};

export const updateMessage: Handler<"update_message"> = async ({ postOffice }, { id, unread, keep }) => {
  if (unread === undefined && keep === undefined)
    throw new MailError("VALIDATION_ERROR", 'There is nothing to change. Give "unread", "keep" or both.');
  const outcome = await postOffice.update({ id, unread, keep });
  if (outcome !== "updated") throw REFUSALS[outcome]();
  const copy = await postOffice.fetch({ id });
  if (!copy) throw notFound("message");
  return { id, read: copy.readAt !== null, keep: copy.keep };
};
