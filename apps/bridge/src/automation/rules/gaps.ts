// Reads a drafter's output as the text of a reply, and finds what it has left open.
import { countGaps } from "@agentmail/approvals";
import type { MailAccount } from "../../core/mail-account.ts";

const PLACEHOLDER = /\[([A-Z_]{1,20})_(\d{1,20})\]/g;
/** Even one that is left open, because this decides whether a reply may go out unasked. */
const BRACKET = /[[\]【】［］]/;

export function readDraft({ restore }: MailAccount, output: string, quotable: string) {
  // One that it was not shown would put someone else's details into the reply.
  const text = output.replace(PLACEHOLDER, (placeholder, kind, number) =>
    quotable.includes(placeholder) ? restore(placeholder) : `[[${kind} ${number}]]`,
  );
  return { text, hasGap: BRACKET.test(text) || countGaps(text) > 0 };
}
