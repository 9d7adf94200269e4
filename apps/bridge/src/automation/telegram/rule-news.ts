// What the owner reads of a reply rule.
import type { RuleNews } from "@agentmail/protocol";
import { firstCharacters } from "@agentmail/protocol";
import type { Notice } from "../../store/notices.ts";
import { bridgeCommand } from "../../store/profile.ts";
import { framed, quoteValue, type Text } from "./text.ts";

const NEWS: Record<RuleNews, string> = {
  replied: "has sent a reply",
  not_drafted: "could not draft a reply",
  not_sent: "could not send a reply",
  ended: "has ended",
  suspended: "is suspended",
};

const MOST_CHARACTERS = 500;

const field = (label: string, value: string | null) =>
  value ? [`${label}:`, ...quoteValue(firstCharacters(value, MOST_CHARACTERS))] : [];

export function ruleNewsOf(
  folder: string,
  { news, rule, correspondent, reason }: Notice,
  hasPreviews: boolean,
): Text {
  const told = `The rule ${rule} ${NEWS[news]}.`;
  if (news === "ended" || news === "suspended") {
    const again = `To start it again: ${bridgeCommand(folder, "rules start", rule)}`;
    return framed([told, reason].filter(Boolean).join(" "), [], again);
  }
  // A reply's reason may be a server's refusal, which repeats the recipient and can hold a link.
  const quoted = hasPreviews ? [...field("Correspondent", correspondent), ...field("Reason", reason)] : [];
  return framed(told, quoted, `See: ${bridgeCommand(folder, "rules log")}`);
}
