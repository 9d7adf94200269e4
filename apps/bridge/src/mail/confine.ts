// A mail account as an agent with an address of its own sees it: only the mail to and from that address.

import type { Toolset } from "@agentmail/protocol";
import type { Head } from "@agentmail/reader";
import type { Bridge } from "../core/bridge.ts";
import type { MailAccount } from "../core/mail-account.ts";
import { maskingOf } from "../core/mail-account.ts";
import { addressKey } from "../platform/address-key.ts";
import { DELIVERY_FIELDS } from "../providers/mail/headers.ts";
import { type Listed, type MailProvider, onFault } from "../providers/mail-provider.ts";

/** The others work on the whole account. */
export const CONFINED_TOOLSETS: readonly Toolset[] = ["read", "draft", "send"];

const MOST_CANDIDATES = 5_000;
const NOTHING = { messages: [], total: 0 };

/** As the receiving server noted it, which is the only trace of a blind copy. */
export const deliveredTo = ({ headers }: Head) =>
  headers
    .filter(({ name }) => DELIVERY_FIELDS.includes(name))
    .flatMap(({ value }) => value.match(/[^\s<>,]+@[^\s<>,]+/g) ?? [])
    .map(addressKey);

export function concerns(head: Head, address: string): boolean {
  const people = [...(head.from ? [head.from] : []), ...head.to, ...head.cc];
  return (
    people.some((person) => addressKey(person.address) === address) || deliveredTo(head).includes(address)
  );
}

/** Every way to find a message is filtered. All else works only on what has been found. */
function confinedProvider(
  { reader }: Pick<Bridge, "reader">,
  whole: MailProvider,
  party: string,
): MailProvider {
  async function own(messages: Listed[]): Promise<Listed[]> {
    if (messages.length === 0) return [];
    const heads = await Promise.all(messages.map(({ head }) => reader.head(head)));
    const drafts = (await whole.folders()).find(({ role }) => role === "drafts")?.path;
    return messages.filter(({ folder, labels }, at) => {
      const head = heads[at];
      // The owner's draft has not been sent to anyone.
      const isDraft = folder === drafts || labels?.includes("\\Draft");
      return head && (isDraft ? addressKey(head.from?.address ?? "") === party : concerns(head, party));
    });
  }
  return {
    ...whole,
    describe: async (locations) => own(await whole.describe(locations)),
    find: async (folder, messageId) => own(await whole.find(folder, messageId)),
    thread: async (location) => own(await whole.thread(location)),
    // The provider's search also matches longer addresses, and those must not show even in a count.
    async list(folder, criteria, { order, offset, limit }) {
      const found: Listed[] = [];
      const wanted = offset + limit + 1;
      for (
        let seen = 0, total = 1;
        found.length < wanted && seen < Math.min(total, MOST_CANDIDATES);
        seen += wanted
      ) {
        const page = await whole
          .list(folder, { ...criteria, party }, { order, offset: seen, limit: wanted })
          .catch(onFault("folder_missing", NOTHING));
        found.push(...(await own(page.messages)));
        ({ total } = page);
      }
      return { messages: found.slice(offset, offset + limit), total: found.length };
    },
  };
}

/** Kept, because a fetched message is remembered by its account. */
const views = new WeakMap<MailAccount, Map<string, MailAccount>>();

export function confine(bridge: Pick<Bridge, "db" | "reader">, whole: MailAccount, own: string): MailAccount {
  const known = views.get(whole) ?? new Map<string, MailAccount>();
  const view = known.get(own) ?? {
    ...{ ...whole, own, name: null, signature: null, indexed: [], calendar: undefined, drive: undefined },
    ...maskingOf(bridge.db, whole, own),
    provider: confinedProvider(bridge, whole.provider, own),
  };
  views.set(whole, known.set(own, view));
  return view;
}
