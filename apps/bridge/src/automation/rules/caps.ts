// Whether a rule may go on with a reply now. All that it counts is on the disk.
import { counted, DAY, HOUR } from "@agentmail/protocol";
import type { Bridge } from "../../core/bridge.ts";
import { currentRule } from "../../mail/rule-lifecycle.ts";
import { countedWithin, type Reply } from "../../store/replies.ts";
import type { Rule } from "../../store/rules.ts";

type Context = Pick<Bridge, "db" | "clock">;

/** One mailbox takes mail under any number of +tags. */
const mailboxOf = (address: string) => address.replace(/\+[^@]*@/, "@");

function capReached({ db, clock }: Context, { name, terms: { perDay, senderHours } }: Rule, reply: Reply) {
  const others = (ms: number) =>
    countedWithin(db, reply.account, clock(), ms).filter(({ id }) => id !== reply.id);
  // By name, and across rules, so that making a rule anew empties neither count.
  if (others(DAY).filter(({ ruleName }) => ruleName === name).length >= perDay)
    return `The rule has made its ${counted(perDay, "reply", "replies")} within a day.`;
  if (others(senderHours * HOUR).some(({ sender }) => mailboxOf(sender) === mailboxOf(reply.sender)))
    return `A rule has made a reply for that sender within ${counted(senderHours, "hour")}.`;
  return undefined;
}

/** The rule, or why it may not. */
export function permission(bridge: Context, reply: Reply): { rule: Rule } | { refusal: string } {
  const rule = currentRule(bridge, reply.rule);
  if (!rule) return { refusal: "The rule was removed." };
  if (rule.state === "stopped") return { refusal: "The rule was stopped." };
  // The owner has asked for this draft, and will be asked again.
  if (reply.note !== null) return { rule };
  if (rule.state !== "active" || rule.run !== reply.run) return { refusal: "The rule came to a halt first." };
  const refusal = capReached(bridge, rule, reply);
  return refusal ? { refusal } : { rule };
}
