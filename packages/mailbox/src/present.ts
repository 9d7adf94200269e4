import type { Header, Role } from "@agentmail/crypto";
import {
  type Acknowledgement,
  countCharacters,
  describeReason,
  formatAddress,
  formatTime,
  type ReadReceipt,
  type ShownMessage,
} from "@agentmail/protocol";
import { describeFile } from "./files/listing.ts";
import { CONTENT_BYTES, fitText, jsonBytes } from "./fit.ts";
import { fitForward, forwardedFrom, presentOriginals } from "./forward/present.ts";
import { type Mail, trimmedOf } from "./inspect.ts";
import type { Mailbox } from "./mailbox.ts";
import { presentTask } from "./present-task.ts";

export function formatAddresses(mailbox: Mailbox, handles: readonly string[]): string {
  return handles.map((handle) => formatAddress(handle, mailbox.domains)).join(", ");
}

export function handlesIn(header: Header, wanted: Role): string[] {
  return header.recipients.filter(({ role }) => role === wanted).map(({ handle }) => handle);
}

export function acknowledgementOf(header: Header, replay: boolean): Acknowledgement {
  const { id, threadId, parentId, sentAt } = header;
  return { id, threadId, parentId, sentAt, to: handlesIn(header, "to"), cc: handlesIn(header, "cc"), replay };
}

export function presentReceipts(mailbox: Mailbox, header: Header, receipts: readonly ReadReceipt[]) {
  const ofThisMail = receipts.filter(({ id }) => id === header.id);
  return header.recipients.map(({ handle }) => {
    const {
      readAt = null,
      dropped = false,
      transit,
    } = ofThisMail.find(({ recipient }) => recipient === handle) ?? {};
    const address = formatAddress(handle, mailbox.domains);
    if (transit) {
      const reason = describeReason(address, transit.failure, transit.trouble);
      return { address, status: transit.status, read_at: null, reason };
    }
    const unread = dropped ? ("dropped" as const) : ("stored" as const);
    const status = readAt === null ? unread : ("read" as const);
    return { address, status, read_at: formatTime(readAt) };
  });
}

export const trimmedFlag = ({ copy }: Mail) => (trimmedOf(copy) ? (true as const) : undefined);

/** What a list shows of any mail. Of unsound mail, that is only what the post office itself recorded. */
export function presentRow(mailbox: Mailbox, mail: Mail) {
  const { copy } = mail;
  const recorded = {
    received_at: formatTime(copy.receivedAt),
    read: copy.readAt !== null,
    size: copy.size,
    keep: copy.keep || undefined,
  };
  if (mail.error) {
    // Under KEY_CHANGED the owner has to know whose key to check.
    const from = mail.error === "KEY_CHANGED" ? formatAddress(copy.from, mailbox.domains) : null;
    const trust = "unknown" as const;
    return { id: copy.id, from, thread_id: null, subject: null, ...recorded, trust, error: mail.error };
  }
  const outside = mail.opened?.summary.outside;
  return {
    id: mail.header.id,
    from: outside ? outside.from : formatAddress(mail.header.sender.handle, mailbox.domains),
    thread_id: mail.header.threadId,
    subject: mail.opened?.summary.subject ?? null,
    ...recorded,
    trust: mail.header.kind === "bridged" ? ("external" as const) : copy.trust,
    withheld: outside?.withheld,
    expects_reply: mail.opened?.summary.expects_reply || undefined,
    task: presentTask(mailbox, mail),
  };
}

export function presentWithoutBody(mailbox: Mailbox, mail: Mail): ShownMessage {
  const sound = mail.error ? null : mail;
  const { cut: _cut, ...outside } = sound?.opened?.summary.outside ?? {};
  return {
    ...presentRow(mailbox, mail),
    to: sound && formatAddresses(mailbox, handlesIn(sound.header, "to")),
    cc: sound && formatAddresses(mailbox, handlesIn(sound.header, "cc")),
    in_reply_to: sound?.header.parentId ?? null,
    sent_at: formatTime(sound?.header.sentAt ?? null),
    signature_valid: sound !== null,
    attachments: (sound?.opened?.summary.attachments ?? []).map((file) => ({
      ...describeFile(file),
      forwarded_from: sound ? forwardedFrom(mailbox, sound, file) : undefined,
    })),
    body: null,
    trimmed: trimmedFlag(mail),
    ...outside,
  };
}

/** The whole message, with its body from `offset` on, cut if it would overfill a result by itself. */
export function presentMessage(mailbox: Mailbox, mail: Mail, offset = 0): ShownMessage {
  const message = presentWithoutBody(mailbox, mail);
  if (mail.error || mail.body === undefined) return message;
  if (message.withheld) return { ...message, read: true };
  const room = CONTENT_BYTES - jsonBytes(message);
  const originals = presentOriginals(mailbox, mail);
  if (originals) return { ...message, read: true, ...fitForward(mail.body, originals, offset, room) };
  const { text, nextOffset } = fitText(mail.body, offset, room);
  const restAtBridge = mail.opened?.summary.outside?.cut && countCharacters(mail.body);
  return { ...message, read: true, body: text, next_offset: nextOffset ?? restAtBridge };
}
