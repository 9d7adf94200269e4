import { fieldError, MailError } from "@agentmail/protocol";
import type { MailAccount } from "../accounts/mail-account.ts";
import { propose } from "../gate/propose.ts";
import { writingIn } from "../knowledge/identity.ts";
import { loadMail } from "../mail/fetch.ts";
import { locate } from "../mail/locate.ts";
import { screenMail } from "../mail/screen.ts";
import { enclose } from "../sending/enclosures.ts";
import { actionOf, answering, finish, previewOf } from "../sending/letters.ts";
import type { KnownMessage } from "../store/messages.ts";
import { accountFor, type Call, type Handler, messageFor } from "./call.ts";

/** The message that is answered. One that is withheld cannot be: nobody has read it. */
export async function originalOf({ bridge }: Call, account: MailAccount, message: KnownMessage) {
  const listed = await locate(bridge.db, account, message);
  const { mail } = await loadMail(bridge, account, listed);
  const shown = await screenMail(bridge, account, message, mail);
  if (shown.withheld) throw new MailError("FORBIDDEN", shown.warnings.join(" "));
  return { mail, shown, folder: listed.folder };
}

export const sendMail: Handler<"send_mail"> = async (call, args) => {
  const account = accountFor(call, "send", args.account_id);
  const enclosures = await enclose(call.bridge, account, args.attachments);
  const mail = { ...finish(account, args), enclosures };
  if (mail.to.length === 0) throw fieldError("to", '"to" names nobody. Give at least one address.');
  const action = actionOf("Send this email?", mail);
  return propose(call, "send_mail", {
    account,
    action,
    plan: { kind: "mail", mail },
    preview: previewOf(account, mail, args),
  });
};

export const replyMail: Handler<"reply_mail"> = async (call, args) => {
  const { account, message } = messageFor(call, "send", args.message_id, args.account_id);
  const { mail: original, shown, folder: whereItLies } = await originalOf(call, account, message);
  const { body, cc, folder = whereItLies } = args;
  const enclosures = await enclose(call.bridge, account, args.attachments, folder);
  const writer = writingIn(call.bridge.db, account, folder);
  const mail = { ...finish(writer, { body, cc }, answering(original)), enclosures };
  const ignored = original.replyTo
    .map(({ address }) => address)
    .filter((address) => !mail.to.includes(address));
  const action = actionOf("Send this reply?", mail, [
    ["In reply to", [original.subject || "(no subject)"]],
    ["Ignored Reply-To", ignored.slice(0, 5)],
  ]);
  const preview = {
    ...previewOf(writer, mail, { subject: account.mask(mail.subject), body }),
    replying_to: { from: shown.from, subject: shown.subject },
  };
  return propose(call, "reply_mail", {
    account,
    action,
    plan: { kind: "mail", mail, answers: message.id },
    preview,
  });
};
