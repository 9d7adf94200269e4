import type { Wording } from "../errors.ts";

/**
 * The next steps in a bridge's warnings. A warning is sealed into the mail as the agent reads it, and is stored
 * that way, so `agent` must not change.
 */
export const WARNING_ADVICE = {
  withheld: { agent: "Tell your user, who can", person: "You can" },
  unfetched: { agent: "Try read_message with detail full.", person: "Read it in your own mail program." },
} satisfies Record<string, Wording>;

export const warningForPerson = (warning: string) =>
  Object.values(WARNING_ADVICE).reduce((text, { agent, person }) => text.replace(agent, person), warning);
