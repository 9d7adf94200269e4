// Sends approved mail, and leaves the account as the owner's own mail program would.
import { fromBase64 } from "@agentmail/crypto";
import { MailError } from "@agentmail/protocol";
import type { MailAccount } from "../accounts/mail-account.ts";
import type { Bridge } from "../bridge.ts";
import { locate } from "../mail/locate.ts";
import { screenRemark } from "../mail/screen.ts";
import { ProviderError } from "../providers/mail-provider.ts";
import { compose, newMessageId, recipientsOf } from "../sending/compose.ts";
import { approvedEnclosures } from "../sending/enclosures.ts";
import { findKnown } from "../store/messages.ts";
import { endRequest, findRequest, type HeldRequest, leaveTrace, type MailPlan } from "../store/requests.ts";
import { end, executed } from "./ending.ts";

export async function fileSent({ db }: Bridge, account: MailAccount, id: string): Promise<void> {
  const request = findRequest(db, id);
  if (request?.state !== "executed" || !request.unfiled || !request.trace) return;
  await account.provider.fileSent(fromBase64(request.unfiled), request.trace);
  const { provider_result, success } = request.outcome;
  endRequest(db, id, executed({ ...provider_result, saved_to_sent: true }, success));
  account.onChanged();
}

export async function sendMail(
  bridge: Bridge,
  account: MailAccount,
  request: HeldRequest,
  { mail, isEdited }: MailPlan,
) {
  const files = await approvedEnclosures(bridge, account, mail.enclosures);
  const messageId = leaveTrace(bridge.db, request.id, newMessageId(account.address));
  const stamp = { messageId, date: bridge.clock() };
  const raw = await compose(mail, stamp, false, files);
  const ownersCopy = mail.bcc.length > 0 ? await compose(mail, stamp, true, files) : raw;
  const to = recipientsOf(mail);
  const { refused } = await account.provider.send(raw, { from: mail.from.address, to });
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
    message_id: messageId,
    ...(request.tool !== "unsubscribe" && recipients),
    saved_to_sent: false,
    ...(isEdited && { edited_by_owner: true }),
  };
  await end(bridge, account, request, executed(result), ownersCopy);
}

/** The mail is out by now, and none of this may make it look failed. The copy in Sent is tried again later. */
export async function tidyAfterSending(
  bridge: Bridge,
  account: MailAccount,
  id: string,
  answers: number | undefined,
) {
  const report = (error: unknown) =>
    error instanceof ProviderError || error instanceof MailError
      ? bridge.log.info("send.untidy")
      : bridge.log.fault("send.untidy", error);
  await fileSent(bridge, account, id).catch(report);
  const original = answers === undefined ? undefined : findKnown(bridge.db, answers);
  if (!original) return;
  await locate(bridge.db, account, original)
    .then((listed) => account.provider.setFlags([listed], { answered: true }))
    .catch(report);
}
