// Searches the newest mail of a folder here, for a provider that cannot search for accented or non-Latin text.
import { isAscii } from "node:buffer";
import { fold, matchesAll } from "@agentmail/mailbox";
import type { Mail, Person } from "@agentmail/reader";
import type { Bridge } from "../core/bridge.ts";
import type { MailAccount } from "../core/mail-account.ts";
import type { Criteria, Listed } from "../providers/mail-provider.ts";

export const MOST_SCANNED = 300;
const FETCHED_BYTES = 64 * 1024;

const namesOf = (people: Person[]) => people.map(({ name, address }) => `${name ?? ""} ${address}`);

function matches({ terms = [], from, to, subject }: Criteria, mail: Mail): boolean {
  const [senders, recipients] = [namesOf(mail.from ? [mail.from] : []), namesOf([...mail.to, ...mail.cc])];
  const has = (wanted: string | undefined, texts: string[]) => !wanted || matchesAll([fold(wanted)], texts);
  const whole = [...senders, ...recipients, mail.subject, mail.body];
  return (
    has(from, senders) &&
    has(to, recipients) &&
    has(subject, [mail.subject]) &&
    matchesAll(terms.map(fold), whole)
  );
}

/** The provider still narrows it by whatever is ASCII. */
export async function scanFolder(
  { reader }: Bridge,
  { provider }: MailAccount,
  folder: string,
  criteria: Criteria,
  deadline: number,
) {
  const isPlain = (text: string) => isAscii(Buffer.from(text));
  const plain = (text?: string) => (text && isPlain(text) ? text : undefined);
  const { terms = [], from, to, subject } = criteria;
  const narrowed = {
    ...criteria,
    query: undefined,
    terms: terms.filter(isPlain),
    from: plain(from),
    to: plain(to),
    subject: plain(subject),
  };
  const { messages, total } = await provider.list(folder, narrowed, {
    order: "newest",
    offset: 0,
    limit: MOST_SCANNED,
  });
  const found: Listed[] = [];
  for await (const { raw, isWhole, ...listed } of provider.fetch(messages, FETCHED_BYTES)) {
    if (matches(criteria, await reader.mail(raw, isWhole))) found.push(listed);
    if (performance.now() > deadline) return { found, isWhole: false };
  }
  return { found, isWhole: total <= messages.length };
}
