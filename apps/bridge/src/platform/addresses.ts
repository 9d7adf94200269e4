import { fieldError, quote } from "@agentmail/protocol";

const ATOM = "[\\p{L}\\p{M}\\p{N}!#$%&'*+/=?^_`{|}~-]+";
const LABEL = "[\\p{L}\\p{M}\\p{N}-]+";
/** No quoted local part, comment or address literal: what the owner reads is all that a server could. */
const PLAIN_ADDRESS = new RegExp(`^${ATOM}(\\.${ATOM})*@${LABEL}(\\.${LABEL})+$`, "u");

export const isPlainAddress = (text: string) => text.length <= 254 && PLAIN_ADDRESS.test(text);

/** Names are dropped, so that none can mislead whoever approves. A refusal quotes no value that `restore` put in. */
export function parseRecipients(
  field: string,
  entries: readonly string[],
  restore: (text: string) => string,
): string[] {
  return entries.map((entry) => {
    const restored = restore(entry);
    const address = /^[^<>@]*<([^<>]*)>\s*$/.exec(restored)?.[1] ?? restored;
    if (isPlainAddress(address.trim())) return address.trim();
    throw fieldError(field, `"${field}" has ${quote(entry)}, which is not one email address. Correct it.`);
  });
}

/** Each address once, in the first list that has it. */
export function withoutRepeats(lists: Record<"to" | "cc" | "bcc", string[]>): typeof lists {
  const seen = new Set<string>();
  const fresh = (list: string[]) =>
    list.filter((address) => !seen.has(address.toLowerCase()) && seen.add(address.toLowerCase()));
  return { to: fresh(lists.to), cc: fresh(lists.cc), bcc: fresh(lists.bcc) };
}
