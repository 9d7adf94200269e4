import type { Keyring } from "@agentmail/crypto";
import {
  advising,
  fieldError,
  isBridgeHandle,
  isRemote,
  MailError,
  noBridge,
  splitAddressList,
  type ToolArguments,
} from "@agentmail/protocol";
import { dispatch } from "../dispatch.ts";
import { type FoundAttachments, findAttachments } from "../files/attach.ts";
import { withForward } from "../forward/compose.ts";
import { openMessage } from "../inspect.ts";
import { callBridge } from "../live/call-bridge.ts";
import { handOver } from "../live/hand-over.ts";
import type { Mailbox } from "../mailbox.ts";
import { noticeFor } from "../notice.ts";
import { pointingTo } from "../outside/hints.ts";
import { handlesIn } from "../present.ts";
import { parseRecipients } from "../recipients.ts";
import { replySubject } from "../reply-subject.ts";
import type { Handler } from "./handler.ts";

const notWithAgents = () =>
  new MailError(
    "VALIDATION_ERROR",
    advising("That thread is outside mail, which agent mail cannot join.", {
      agent: "Answer it with reply, or with send_mail and in_reply_to.",
      person: "Answer it in your own mail program.",
    }),
  );

async function threadOf(mailbox: Mailbox, keyring: Keyring, args: ToolArguments<"send_message">) {
  if (args.in_reply_to === undefined) {
    const threadId = args.thread_id ?? null;
    if (threadId && (await mailbox.postOffice.bridgeGrant())) {
      const [latest] = await mailbox.postOffice.list({ folder: { name: "thread", threadId }, limit: 1 });
      if (latest && isBridgeHandle(latest.from)) throw notWithAgents();
    }
    return threadId;
  }
  const { threadId, kind } = (await openMessage(mailbox, keyring, args.in_reply_to)).header;
  if (kind === "bridged") throw notWithAgents();
  if (args.thread_id === undefined || args.thread_id === threadId) return threadId;
  throw new MailError("VALIDATION_ERROR", {
    agent: `The message in "in_reply_to" is in thread ${threadId}, not in the one in "thread_id". Leave "thread_id" out.`,
    person: "The message that this answers is in another thread. Open it there.",
  });
}

/** Empty for a plain message, whose digest thus stays what earlier releases stored. */
function extrasOf(files: FoundAttachments, args: ToolArguments<"send_message" | "reply">): unknown[] {
  const { attachments = [], expects_reply, idempotency_key } = args;
  if (idempotency_key === undefined || (attachments.length === 0 && !expects_reply)) return [];
  return [files.digests(), expects_reply ?? false];
}

export const sendMessage: Handler<"send_message"> = async (mailbox, args) => {
  const { written, expand } = await parseRecipients(mailbox, args).catch(pointingTo(mailbox, "send_mail"));
  const { subject, body, forward, task: isTask } = args;
  // A task is answered by ending it, and by one agent only.
  const expectsReply = args.expects_reply && !isTask;
  const parentId = args.in_reply_to ?? null;
  const files = await findAttachments(mailbox, args.attachments);
  let carried: Awaited<ReturnType<typeof withForward>> | undefined;
  const sent = await dispatch(mailbox, {
    tool: "send_message",
    idempotencyKey: args.idempotency_key,
    content: [
      "send_message",
      written.to,
      written.cc,
      subject,
      body,
      args.thread_id ?? null,
      parentId,
      ...extrasOf(files, args),
      ...(isTask ? ["task"] : []),
      ...(forward ? [{ forward }] : []),
    ],
    async draft(keyring) {
      const own = {
        subject,
        body,
        attachments: files.open(keyring),
        expectsReply,
        isTask,
        parentId,
        threadId: await threadOf(mailbox, keyring, args),
        ...(await expand()),
      };
      if (!forward) return own;
      carried = await withForward(mailbox, keyring, forward, own);
      return carried.draft;
    },
  }).catch(pointingTo(mailbox, "send_mail"));
  if (!carried) return sent;
  const { gaps, outline: forwarded } = carried;
  const warnings = gaps.length > 0 ? gaps : undefined;
  if (sent.status === "stored" || !sent.preview) return { ...sent, warnings };
  return { ...sent, preview: { ...sent.preview, forwarded }, warnings, notice: noticeFor(forwarded) };
};

/** The agent supplies the text and the files, and the bridge all else. */
async function replyOutside(mailbox: Mailbox, args: ToolArguments<"reply">) {
  const { id, body, cc, reply_all, quote, subject, attachments = [] } = args;
  if (subject)
    throw fieldError("subject", {
      agent:
        '"subject" does not apply to outside mail, whose answer keeps its subject. Leave it out, or use send_mail with in_reply_to.',
      person: "An answer to outside mail keeps its subject.",
    });
  const uploads = await handOver(mailbox, attachments);
  const reply = {
    ...{ message_id: id, body, reply_all, quote },
    cc: cc && splitAddressList(cc).map((entry) => entry.trim()),
    attachments: uploads?.map((upload) => upload.id),
  };
  return callBridge(mailbox, "reply_mail", reply, { uploads });
}

export const reply: Handler<"reply"> = async (mailbox, args) => {
  const { postOffice } = mailbox;
  const hasBridge = Boolean(await postOffice.bridgeGrant());
  const copy = hasBridge ? await postOffice.fetch({ id: args.id }) : null;
  if (copy && isBridgeHandle(copy.from)) return replyOutside(mailbox, args);
  // Only after this, because a retry must succeed even if the message that it answers is gone.
  return replyToAgent(mailbox, args).catch((error) => {
    if (hasBridge && !copy && error instanceof MailError && error.code === "NOT_FOUND")
      return replyOutside(mailbox, args);
    throw error;
  });
};

const replyToAgent: Handler<"reply"> = async (mailbox, args) => {
  const { id, body, subject, reply_all, cc, expects_reply: expectsReply } = args;
  const files = await findAttachments(mailbox, args.attachments);
  return dispatch(mailbox, {
    tool: "reply",
    idempotencyKey: args.idempotency_key,
    content: [
      "reply",
      id,
      body,
      subject ?? null,
      reply_all,
      ...extrasOf(files, args),
      ...(cc
        ? [
            {
              cc: splitAddressList(cc)
                .map((entry) => entry.trim().toLowerCase())
                .sort(),
            },
          ]
        : []),
    ],
    async draft(keyring) {
      const { header, opened } = await openMessage(mailbox, keyring, id);
      if (header.kind === "bridged") throw noBridge();
      if (args.quote)
        throw fieldError(
          "quote",
          '"quote" is only for outside mail: an agent has the whole thread. Leave it out.',
        );
      const sender = header.sender.handle;
      const isOwn = sender === mailbox.handle;
      // A reply to one's own message is a follow-up to its recipients.
      const direct = isOwn ? handlesIn(header, "to") : [sender];
      const everyone = reply_all
        ? await mailbox.postOffice.lookUp({ handles: header.recipients.map(({ handle }) => handle) })
        : [];
      // One on another relay is refused by name if it may not be written to, and not left out in silence.
      const remains = (handle: string) => {
        const entry = everyone.find((found) => found.handle === handle);
        return entry ? !entry.deleted : reply_all && isRemote(handle);
      };
      const others = (handles: string[]) =>
        handles.filter((handle) => remains(handle) && handle !== mailbox.handle && !direct.includes(handle));
      const parties = {
        to: [...direct, ...others(handlesIn(header, "to"))],
        cc: others(handlesIn(header, "cc")),
      };
      return {
        ...(cc ? await (await parseRecipients(mailbox, { cc })).expand(parties) : parties),
        subject: subject ?? replySubject(opened?.summary.subject ?? ""),
        body,
        attachments: files.open(keyring),
        expectsReply,
        threadId: header.threadId,
        parentId: header.id,
      };
    },
  });
};
