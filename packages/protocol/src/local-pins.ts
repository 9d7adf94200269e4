// How an agent that keeps its own pins holds its relay to them.
import { type Domains, isRemote, shownHandle } from "./address.ts";
import { MailError } from "./errors.ts";

/** An agent on another relay is pinned by its address alone, or a relay could pose as it under a new relay's id. */
export const pinNameOf = (handle: string) => (isRemote(handle) ? shownHandle(handle) : handle);

/**
 * A relay could pose as a pinned agent by moving the line between its own domains and others'. So no domain with a pin
 * becomes its own, and none that was its own becomes another's. `learned` is to be remembered with `known`.
 */
export function checkDomains(claimed: Domains, pinned: readonly string[], known: readonly string[]) {
  const named = [claimed.current, ...claimed.former, ...(claimed.public ? [claimed.public] : [])];
  const taken = pinned.find((name) => named.some((domain) => name.endsWith(`@${domain}`)));
  if (taken) {
    throw new MailError(
      "KEY_CHANGED",
      `The relay says that the domain of ${taken} is its own, but that agent is pinned as another relay's. Do not trust this relay until its operator has explained that.`,
    );
  }
  const former = [...new Set([...known, ...named])].filter((domain) => domain !== claimed.current);
  // A domain with no dot is never another relay's.
  const isNew = named.some((domain) => domain.includes(".") && !known.includes(domain));
  return { domains: { ...claimed, former }, learned: isNew ? named : undefined };
}
