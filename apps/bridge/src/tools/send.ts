import { type ArgumentsOf, type BridgeAction, fieldError } from "@agentmail/protocol";
import {
  answerTo,
  forwarded,
  forwardSubject,
  originalInWords,
  quoted,
  reachesAny,
  threadOf,
} from "../actions/sending/answering.ts";
import { actionOf, finish, previewOf } from "../actions/sending/prepare.ts";
import { writingIn } from "../knowledge/identity.ts";
import { otherReplyTo } from "../mail/screen.ts";
import { addressKey } from "../platform/address-key.ts";
import { filesOf, findFiles, listForApproval } from "./attaching.ts";
import { accountFor, type Call, type Handler, messageFor, propose } from "./call.ts";
import { type Original, originalOf } from "./original.ts";
import { sendDraft } from "./send-draft.ts";

const UNREAD_ADDRESS = /^(no[-_.]?reply|do[-_.]?not[-_.]?reply)\b/i;

const withUploads = ({ uploads }: Call, action: BridgeAction) =>
  uploads.length > 0 ? { ...action, uploads } : action;

const senderOf = ({ shown: { from, subject } }: Original) => ({ from, subject });

function requireGiven(args: ArgumentsOf<"send_mail">): void {
  const { forward, in_reply_to } = args;
  const needed = [
    "to",
    ...((forward ?? in_reply_to) ? [] : ["subject" as const]),
    ...(forward ? [] : ["body" as const]),
  ] as const;
  const missing = needed.find((name) => args[name] === undefined);
  if (missing) throw fieldError(missing, `"${missing}" is missing. Add it and call again.`);
  if (args.to?.length === 0) throw fieldError("to", '"to" names nobody. Give at least one address.');
}

export const sendMail: Handler<"send_mail"> = async (call, args) => {
  if (args.draft_id !== undefined) return sendDraft(call, args.draft_id, args);
  requireGiven(args);
  const about = args.forward ?? args.in_reply_to;
  const account = about
    ? messageFor(call, "send", about, args.account_id).account
    : accountFor(call, "send", args.account_id);
  const open = (id?: string) =>
    id ? originalOf(call, account, messageFor(call, "send", id, account.id).message) : undefined;
  const [passed, answered] = [await open(args.forward), await open(args.in_reply_to)];
  const folder = (answered ?? passed)?.folder;
  const appended = passed && forwarded(passed.mail);
  const files = await findFiles(call, account, {
    names: args.attachments,
    folder,
    carried: passed && filesOf(call, account, passed),
  });

  const writer = writingIn(call.bridge.db, account, folder);
  const thread = answered
    ? threadOf(answered.mail)
    : passed && { subject: forwardSubject(passed.mail), inReplyTo: null, references: [] };
  const body = args.body ?? "";
  const written = finish(writer, { ...args, body }, thread && { ...thread, to: [] });
  const mail = { ...written, appended, enclosures: listForApproval(call, files) };
  // Mail to a colleague in the same thread leaves the sender unanswered.
  const senders = answered ? [answered.mail.from?.address ?? "", ...otherReplyTo(answered.mail)] : [];
  const title = passed ? "Forward this email?" : "Send this email?";
  return propose(call, "send_mail", {
    account,
    action: withUploads(call, actionOf(title, mail, answered ? originalInWords(answered.mail) : [])),
    plan: { kind: "mail", mail, answers: reachesAny(mail, senders) ? answered?.message.id : undefined },
    preview: {
      ...previewOf(writer, mail, { subject: args.subject ?? account.mask(mail.subject), body }),
      replying_to: answered && senderOf(answered),
      forwarded: passed && [{ ...senderOf(passed), trust: "external" as const }],
    },
  });
};

/** Where the answer may not reach whoever is meant. */
function doubtsAbout({ shown }: Original, ignored: string[], to: string[]) {
  const instead =
    "call send_mail with to and in_reply_to instead, and ask your user (write to human) to reject this request";
  if (ignored.length > 0)
    return [
      `The message asks for answers at ${shown.reply_to}, but a reply goes to From. To write there, ${instead}.`,
    ];
  return UNREAD_ADDRESS.test(to[0] ?? "")
    ? [`Nobody may read that address. If the message names another, ${instead}.`]
    : undefined;
}

export const replyMail: Handler<"reply_mail"> = async (call, args) => {
  const { account, message } = messageFor(call, "send", args.message_id, args.account_id);
  const original = await originalOf(call, account, message);
  const { body, cc, format, folder = original.folder } = args;
  const files = await findFiles(call, account, { names: args.attachments, folder });
  const writer = writingIn(call.bridge.db, account, folder);
  const written = finish(
    writer,
    { body, cc, format },
    answerTo(account, original.mail, original.role, args.reply_all),
  );
  const appended = args.quote ? quoted(original.mail) : undefined;
  const mail = { ...written, appended, enclosures: listForApproval(call, files) };

  const reached = [...mail.to, ...mail.cc].map(addressKey);
  const goesToSender = reached.includes(addressKey(original.mail.from?.address ?? ""));
  const ignored = goesToSender
    ? otherReplyTo(original.mail).filter((address) => !reached.includes(addressKey(address)))
    : [];
  const action = actionOf("Send this reply?", mail, [
    ["Ignored Reply-To", ignored.slice(0, 5)],
    // A quote shows their mail already.
    ...originalInWords(original.mail).slice(0, appended ? 1 : undefined),
  ]);
  return propose(call, "reply_mail", {
    account,
    action: withUploads(call, action),
    plan: { kind: "mail", mail, answers: message.id },
    preview: {
      ...previewOf(writer, mail, { subject: account.mask(mail.subject), body }),
      replying_to: senderOf(original),
      warnings: doubtsAbout(original, ignored, mail.to),
    },
  });
};
