// Sends approved mail, and leaves the account as the owner's own mail program would.

import { fromBase64 } from "@agentmail/crypto";
import { forbidden, MailError } from "@agentmail/protocol";
import type { Bridge } from "../core/bridge.ts";
import type { MailAccount } from "../core/mail-account.ts";
import { findMessage, locate } from "../mail/locate.ts";
import { screenRemark } from "../mail/screen.ts";
import { ProviderError } from "../providers/mail-provider.ts";
import { findKnown } from "../store/messages.ts";
import { endRequest, findRequest, type HeldRequest, leaveTrace, type MailPlan } from "../store/requests.ts";
import { end, executed } from "./ending.ts";
import { approvedAttachments } from "./sending/attachments.ts";
import { compose, newMessageId, recipientsOf } from "./sending/compose.ts";
import { trashMessages } from "./trash.ts";

export async function fileSent({ db }: Bridge, account: MailAccount, id: string): Promise<void> {
  const request = findRequest(db, id);
  if (request?.state !== "executed" || !request.unfiled || !request.trace) return;
  await account.provider.fileSent(fromBase64(request.unfiled), request.trace);
  const { provider_result, success } = request.outcome;
  endRequest(db, id, executed({ ...provider_result, saved_to_sent: true }, success));
  account.onChanged();
}

/** Or its owner may have sent it from their own mail program while the request waited. */
async function requireDraft({ db }: Bridge, account: MailAccount, id: number): Promise<void> {
  const known = findKnown(db, id);
  const listed = known && (await findMessage(db, account, known));
  if (listed?.folder !== (await account.provider.folderFor("drafts")))
    throw forbidden(
      "The draft has been sent, changed or removed since the request was made, so nothing was sent.",
    );
}

export async function sendMail(
  bridge: Bridge,
  account: MailAccount,
  request: HeldRequest,
  { mail, isEdited, draft }: MailPlan,
) {
  if (draft !== undefined) await requireDraft(bridge, account, draft);
  const files = await approvedAttachments(bridge, account, mail.enclosures);
  const messageId = leaveTrace(bridge.db, request.id, newMessageId(mail.from.address));
  const stamp = { messageId, date: bridge.clock() };
  const raw = await compose(mail, stamp, false, files);
  const to = recipientsOf(mail);
  const sent = await account.provider.send(raw, { from: mail.from.address, to });
  const { refused } = sent;
  // The provider's own copy in Sent, and every answer, will have that one.
  const sentAs = sent.messageId ? leaveTrace(bridge.db, request.id, sent.messageId) : messageId;
  const ownersCopy =
    mail.bcc.length > 0 || sent.messageId
      ? await compose(mail, { ...stamp, messageId: sentAs }, true, files)
      : raw;
  const recipients = {
    accepted: to
      .filter((address) => !refused.some((refusal) => refusal.address === address))
      .map(account.mask),
    refused: await Promise.all(
      refused.map(async ({ address, reason }) => ({
        address: account.mask(address),
        reason: await screenRemark(bridge, account, reason),
      })),
    ),
  };
  // A list's address is in the list's own words, which no guard has seen.
  const result = {
    message_id: sentAs,
    ...(request.tool !== "unsubscribe" && recipients),
    saved_to_sent: false,
    ...(isEdited && { edited_by_owner: true }),
  };
  const reason = refused.map(({ address, reason }) => `${address}: ${reason}`).join("; ") || null;
  await end(bridge, account, request, executed(result), { unfiled: ownersCopy, reason });
}

/** The mail is out by now, and none of this may make it look failed. The copy in Sent is tried again later. */
export async function tidyAfterSending(
  bridge: Bridge,
  account: MailAccount,
  id: string,
  { answers, draft }: MailPlan,
) {
  const report = (error: unknown) =>
    error instanceof ProviderError || error instanceof MailError
      ? bridge.log.info("send.untidy")
      : bridge.log.fault("send.untidy", error);
  await fileSent(bridge, account, id).catch(report);
  if (draft !== undefined) await trashMessages(bridge, account, [draft]).catch(report);
  const original = answers === undefined ? undefined : findKnown(bridge.db, answers);
  if (!original) return;
  await locate(bridge.db, account, original)
    .then((listed) => account.provider.setFlags([listed], { answered: true }))
    .catch(report);
}
