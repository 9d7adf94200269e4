// A wait for one internet address or domain. The relay cannot read who sent outside mail, so that is checked here.
import {
  type Awaited,
  type Copy,
  fieldError,
  isOwnDomain,
  LIMITS,
  MailError,
  type ReplyOf,
} from "@agentmail/protocol";
import { inspect } from "../inspect.ts";
import { callBridge } from "../live/call-bridge.ts";
import { type Mailbox, requireKeyring } from "../mailbox.ts";
import { parseSender } from "../sender-filter.ts";
import { isExternalAddress } from "./hints.ts";

const PLACEHOLDER = /^\[email_\d+\]$/i;
const ADDRESS_OR_DOMAIN = /^[^\s@<>,]*@[^\s@<>,]+\.[^\s@<>,]+$/;

/** The handle whose mail is awaited. For outside mail that is the bridge's, and `outside` says whose it has to be. */
export async function parseAwaitedSender(mailbox: Mailbox, given: string | undefined) {
  const outside = (/<([^<>]*)>\s*$/.exec(given ?? "")?.[1] ?? given ?? "").trim().toLowerCase();
  try {
    return { from: await parseSender(mailbox, given) };
  } catch (error) {
    const isPattern = PLACEHOLDER.test(outside) || ADDRESS_OR_DOMAIN.test(outside);
    const grant = (isPattern || isExternalAddress(error)) && (await mailbox.postOffice.bridgeGrant());
    const isOutage = error instanceof MailError && error.code === "UNAVAILABLE";
    if (!grant || isOutage || isOwnDomain(/@(.*)/.exec(outside)?.[1] ?? "", mailbox.domains)) throw error;
    if (isPattern) return { from: grant.bridge, outside };
    throw fieldError("from", '"from" must be one address, or a domain such as @example.com.');
  }
}

const isFrom = (sender: string, wanted: string) =>
  wanted.startsWith("@")
    ? sender.endsWith(wanted) || sender.endsWith(`.${wanted.slice(1)}`)
    : sender === wanted;

async function sentBy(mailbox: Mailbox, copies: Copy[], wanted: string): Promise<Copy[]> {
  const keyring = (await mailbox.keychain.peek()) ?? (await requireKeyring(mailbox));
  const matching = [];
  for (const mail of await inspect(mailbox, keyring, copies, { pinning: false })) {
    const { from, account_id } = (!mail.error && mail.opened?.summary.outside) || {};
    if (!from) continue;
    if (isFrom(from.toLowerCase(), wanted)) matching.push(mail.copy);
    // In a masked account only the bridge knows what a placeholder stands for.
    else if (PLACEHOLDER.test(from) && !PLACEHOLDER.test(wanted)) {
      const { messages } = await callBridge(mailbox, "search_mail", { from: wanted, account_id });
      if (messages.some(({ id }) => id === mail.copy.id)) matching.push(mail.copy);
    }
  }
  return matching;
}

export async function waitForSender(
  mailbox: Mailbox,
  wanted: string,
  first: Awaited,
  seconds: number,
  signal?: AbortSignal,
): Promise<ReplyOf<"wait">> {
  const deadline = performance.now() + seconds * 1000;
  const limit = LIMITS.pageSize + 1;
  const matching: Copy[] = [];
  for (let awaited = first; ; ) {
    const left = matching.length > 0 ? 0 : Math.max(Math.round((deadline - performance.now()) / 1000), 0);
    const found = await mailbox.postOffice.wait({ awaited, limit, seconds: left }, signal);
    const { copies, decisions, tasks, undelivered } = found;
    if (copies.length > 0) matching.push(...(await sentBy(mailbox, copies, wanted)));
    const isCut = copies.length === limit;
    const lastSeq = (isCut ? copies.at(-1)?.seq : undefined) ?? found.lastSeq;
    const upTo = <Event extends { seq: number }>(events: readonly Event[]) =>
      events.filter(({ seq }) => seq <= lastSeq);
    const result = {
      copies: matching,
      decisions: upTo(decisions),
      tasks: upTo(tasks),
      undelivered: upTo(undelivered),
      lastSeq,
    };
    const hasOtherNews = result.decisions.length + result.tasks.length + result.undelivered.length > 0;
    if (copies.length === 0 || hasOtherNews || matching.length >= (isCut ? limit : 1)) return result;
    awaited = { ...first, after: lastSeq, newOnly: first.newOnly || first.after === undefined };
  }
}
