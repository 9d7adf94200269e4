import { advising, fieldError, LIMITS } from "@agentmail/protocol";
import type { Mailbox } from "./mailbox.ts";

export const EVERYONE = "everyone";

/** The account's other agents, asked for at each send. `field` is the argument that named them. */
export async function teamOf(mailbox: Mailbox, field: string): Promise<readonly string[]> {
  const { members, hasAlias } = await mailbox.postOffice.listTeam();
  // A local agent takes no alias from its relay, and must not write to more agents than its owner meant.
  if (hasAlias) {
    throw fieldError(field, {
      agent: `Your account has an alias named "everyone", and you use only the aliases on your own machine. Name the recipients, or have your user (write to human) run: agentmail keys alias everyone ADDRESS...`,
      person: 'Name the recipients in place of "everyone".',
    });
  }
  if (members.length > LIMITS.teamRecipients) {
    throw fieldError(
      field,
      advising(`"everyone" reaches at most ${LIMITS.teamRecipients} agents, and the account has more.`, {
        agent: `Take their addresses from list_contacts, and send to ${LIMITS.recipients} at a time.`,
        person: `Send to ${LIMITS.recipients} at a time.`,
      }),
    );
  }
  if (members.length > 0) return members;
  throw fieldError(
    field,
    advising('"everyone" means the other agents of the account, and there are none to write to.', {
      agent: "Find a recipient with list_contacts.",
      person: "Add another agent first.",
    }),
  );
}
