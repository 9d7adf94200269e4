// What an owner can narrow a folder by.

import { BODY_PART, HASH_BYTES } from "@agentmail/crypto";
import {
  type Copy,
  isBridgeHandle,
  isRemote,
  type MailSearch,
  readHeader,
  shownHandle,
} from "@agentmail/protocol";
import type { Summary } from "../content.ts";
import { unlessMalformed } from "../forward/originals.ts";
import type { Mailbox } from "../mailbox.ts";
import { fold } from "./fold.ts";
import type { Filter } from "./scan.ts";

/** Of `Name <address>` only the address counts, and `@alice` is `alice`. */
function parseParty(text: string): string {
  const folded = fold(text);
  return (/<([^<>]*)>\s*$/.exec(folded)?.[1] ?? folded).trim().replace(/^@/, "");
}

const headerOf = ({ relay }: Mailbox, head: Copy["head"]) =>
  unlessMalformed(() => readHeader(head.header, relay));

const partiesOf = (mailbox: Mailbox, { outgoing, from, head }: Copy) =>
  outgoing ? (headerOf(mailbox, head)?.recipients.map(({ handle }) => handle) ?? []) : [from];

const hasFiles = (mailbox: Mailbox, { head }: Copy) =>
  head.partHashes.length / HASH_BYTES > BODY_PART + 1 || Boolean(headerOf(mailbox, head)?.files.length);

/** Those that some recipient has not read. */
async function unreadAmong(mailbox: Mailbox, sent: Copy[]): Promise<Copy[]> {
  const { postOffice } = mailbox;
  const receipts = sent.length > 0 ? await postOffice.fetchReceipts({ ids: sent.map(({ id }) => id) }) : [];
  const readers = (copy: Copy) => receipts.filter(({ id, readAt }) => id === copy.id && readAt !== null);
  return sent.filter((copy) => readers(copy).length < partiesOf(mailbox, copy).length);
}

/** It looks nobody up, so that nothing typed reaches a relay that lacks the keys. */
export function filterOf(mailbox: Mailbox, { folder, party, unread, has_files }: MailSearch): Filter {
  const wanted = parseParty(party ?? "");
  const domains = [mailbox.domains.current, ...mailbox.domains.former];
  const isWanted = (handle: string) =>
    handle.includes(wanted) ||
    (!isRemote(handle) && domains.some((domain) => `${handle}@${domain}`.startsWith(wanted)));

  const agentMailPasses = (copy: Copy) =>
    (!wanted || partiesOf(mailbox, copy).map(shownHandle).some(isWanted)) &&
    (!has_files || hasFiles(mailbox, copy));
  // Its sender and its files are named only in the sealed summary.
  const outsideMailPasses = ({ outside }: Summary) =>
    [outside?.from, outside?.from_name].some((text) => fold(text ?? "").includes(wanted)) &&
    (!has_files || Boolean(outside?.attachments.length));

  return {
    narrow(copies) {
      const passing = copies.filter((copy) => isBridgeHandle(copy.from) || agentMailPasses(copy));
      return unread && folder === "sent" ? unreadAmong(mailbox, passing) : passing;
    },
    summaryTest: (copy) =>
      isBridgeHandle(copy.from) && (wanted || has_files) ? outsideMailPasses : undefined,
  };
}
