// Fetches and reads whole messages, one at a time, so that memory is bounded however many calls are open.

import type { Mail } from "@agentmail/reader";
import pLimit from "p-limit";
import type { Bridge } from "../core/bridge.ts";
import type { MailAccount } from "../core/mail-account.ts";
import type { Fetched, Listed } from "../providers/mail-provider.ts";
import { messageGone } from "./locate.ts";

/** What a provider's usual limit of 25 MB for attachments comes to in base64. */
export const LARGEST_MESSAGE_BYTES = 36 * 1024 * 1024;
/** Up to this size a message need not wait its turn. */
const SMALL_BYTES = 1024 * 1024;
/** Long enough to page through a message or one of its files. */
const KEPT_MS = 30_000;

export interface Loaded {
  raw: Uint8Array;
  mail: Mail;
}

const inTurn = pLimit(1);
let kept: { account: MailAccount; ref: string; loaded: Loaded; timer: NodeJS.Timeout } | undefined;

function keep(account: MailAccount, { ref }: Listed, loaded: Loaded): Loaded {
  clearTimeout(kept?.timer);
  const forget = () => {
    kept = undefined;
  };
  kept = { account, ref, loaded, timer: setTimeout(forget, KEPT_MS).unref() };
  return loaded;
}

export function loadMail({ reader }: Pick<Bridge, "reader">, account: MailAccount, listed: Listed) {
  async function load(): Promise<Loaded> {
    if (kept?.account === account && kept.ref === listed.ref) return kept.loaded;
    let fetched: Fetched | undefined;
    for await (const message of account.provider.fetch([listed], LARGEST_MESSAGE_BYTES)) fetched = message;
    if (!fetched) throw messageGone();
    return keep(account, listed, { raw: fetched.raw, mail: await reader.mail(fetched.raw, fetched.isWhole) });
  }
  return listed.size <= SMALL_BYTES ? load() : inTurn(load);
}
