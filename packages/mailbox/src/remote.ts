// Agents on other relays: from the address that is typed to the handle that is sealed to, and what became of the mail.
import {
  agentNotFound,
  describeReason,
  formatAddress,
  formatCursor,
  isRemote,
  MailError,
  shownHandle,
  type Undelivered,
} from "@agentmail/protocol";
import type { Draft } from "./content.ts";
import { isStored } from "./faults.ts";
import type { Mailbox } from "./mailbox.ts";

const isAddress = (name: string) => isRemote(name) && shownHandle(name) === name;

/** Any other name stays as it is. With `afresh`, the other relay is asked even if its agent's keys are known. */
export async function resolveRemote(
  { postOffice }: Mailbox,
  name: string,
  afresh?: boolean,
): Promise<string> {
  if (!isAddress(name)) return name;
  const [entry] = await postOffice.lookUp({ handles: [name], afresh });
  if (entry && shownHandle(entry.handle) === name) return entry.handle;
  throw agentNotFound(name);
}

export async function addressRemote(mailbox: Mailbox, draft: Draft): Promise<Draft> {
  if (!draft.to.some(isAddress) && !draft.cc.some(isAddress)) return draft;
  async function resolveAll(field: "to" | "cc"): Promise<string[]> {
    const handles = new Set<string>();
    for (const name of draft[field]) {
      const handle = await resolveRemote(mailbox, name).catch((error) => {
        throw error instanceof MailError ? error.about(field) : error;
      });
      handles.add(handle);
    }
    return [...handles];
  }
  const to = await resolveAll("to");
  return { ...draft, to, cc: (await resolveAll("cc")).filter((handle) => !to.includes(handle)) };
}

export const queuedNotice = (recipients: readonly string[]) =>
  recipients.some(isRemote)
    ? "It is queued for the recipients on other relays. get_sent shows the status of each, and wait_for_mail tells you if one fails."
    : undefined;

export function presentUndelivered({ domains }: Mailbox, failed: Undelivered) {
  const { id, threadId, action, failure, trouble, seq } = failed;
  const to = formatAddress(failed.to, domains);
  const reason = describeReason(to, failure, trouble) ?? "";
  return { id, thread_id: threadId, to, action: action ?? undefined, reason, cursor: formatCursor(seq) };
}

/** Failures that the agent has been shown need not end a later wait. */
export async function hearUndelivered({ postOffice, reportFault }: Mailbox, seqs: number[]): Promise<void> {
  if (seqs.length > 0) await isStored(postOffice.hearUndelivered({ seqs }), reportFault);
}
