// Which rule a message falls under. It is asked once, in the commit that notes the message's first arrival.
import { MINUTE } from "@agentmail/protocol";
import type { Head } from "@agentmail/reader";
import type { Bridge } from "../core/bridge.ts";
import { addressKey } from "../platform/address-key.ts";
import type { Listed } from "../providers/mail-provider.ts";
import { arrivalsAround, insertMatch, type Match } from "../store/replies.ts";
import { BURST_MINUTES } from "../store/rule-terms.ts";
import type { Rule } from "../store/rules.ts";
import type { Sqlite } from "../store/sqlite.ts";
import { currentRules, haltAndNotify } from "./rule-lifecycle.ts";

const BURST_MS = BURST_MINUTES * MINUTE;
/** Between the provider's clock and ours. */
const SKEW_MS = MINUTE;
const RENUMBERED = "The provider has numbered the folder anew, so it may not be new there.";

interface Arrival {
  account: number;
  message: number;
  listed: Listed;
  head: Head;
  isRereading: boolean;
}

/** An address before a domain, that before anyone; and of those, a named folder first. Undefined where it does not match. */
function closeness({ terms: { senders, folder } }: Rule, sender: string, arrivedIn: string) {
  if (folder !== null && folder !== arrivedIn) return undefined;
  const level = [
    senders.length === 0,
    senders.includes(sender.replace(/.*@/, "@")),
    senders.includes(sender),
  ].lastIndexOf(true);
  return level < 0 ? undefined : 2 * level + Number(folder !== null);
}

/** By the provider's times, so that a night's mail is no burst when the laptop wakes. */
function isBurst(db: Sqlite, match: Match, most: number): boolean {
  const times = arrivalsAround(db, match, BURST_MS);
  return times.some((time, at) => (times[at + most] ?? Number.POSITIVE_INFINITY) - time < BURST_MS);
}

/** True if a rule matched. */
export function matchRules(
  bridge: Pick<Bridge, "db" | "clock">,
  { account, message, listed, head, isRereading }: Arrival,
): boolean {
  const { db } = bridge;
  const { folder, receivedAt } = listed;
  const sender = addressKey(head.from?.address ?? "");
  // Older mail is here because someone has moved it.
  const isNewTo = (rule: Rule) => receivedAt >= (rule.startedAt ?? 0) - SKEW_MS;
  const [best] = currentRules(bridge)
    .filter((rule) => rule.state === "active" && rule.account === account && isNewTo(rule))
    .flatMap((rule) => {
      const rank = closeness(rule, sender, folder);
      return rank === undefined ? [] : { rule, rank };
    })
    .sort((one, other) => other.rank - one.rank);
  if (!best) return false;
  const { rule } = best;
  const match = {
    rule: rule.id,
    ruleName: rule.name,
    run: rule.run,
    account,
    message,
    folder,
    sender,
    receivedAt,
  };
  insertMatch(db, match, isRereading ? RENUMBERED : null);
  const { burst } = rule.terms;
  if (isBurst(db, match, burst))
    haltAndNotify(
      bridge,
      rule,
      "suspended",
      `It matched ${burst + 1} messages within ${BURST_MINUTES} minutes.`,
    );
  return true;
}
