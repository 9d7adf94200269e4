// The relay has only the outside mail that came since the bridge began. These tell an agent where the rest is.
import { BRIDGE_TOOLS, MailError } from "@agentmail/protocol";
import type { Mailbox } from "../mailbox.ts";

const HINTS = {
  inbox:
    "Of real email, this has only what has newly arrived. Earlier and other unread mail is at the provider: call list_messages with unread_only.",
  search: "Of real email, this searched only what has newly arrived. Call search_mail for the whole account.",
  sent: "This has only mail to agents. For real email, call list_messages on the Sent folder, which list_folders names.",
};

/** At the end of a list, where its reader would conclude that there is no more. */
export const hintAfter = async ({ postOffice }: Mailbox, list: keyof typeof HINTS, hasMore: boolean) =>
  !hasMore && (await postOffice.bridgeGrant()) ? HINTS[list] : undefined;

export const isExternalAddress = (error: unknown): error is MailError =>
  error instanceof MailError && error.code === "EXTERNAL_ADDRESS";

/** For a `catch`: the refusal of an internet address names the tool that takes one. */
export const pointingTo =
  ({ postOffice, domains }: Mailbox, tool: "send_mail" | "search_mail") =>
  async (error: unknown): Promise<never> => {
    const grant = isExternalAddress(error) && (await postOffice.bridgeGrant());
    if (!grant) throw error;
    const next = grant.toolsets.includes(BRIDGE_TOOLS[tool].toolset)
      ? `For real email, call ${tool}.`
      : 'Real email takes send_mail. Ask your user (write to human) to grant you "send".';
    // It may be an agent on another relay, whose mail must not go out unsealed instead.
    const advice =
      domains.public && tool === "send_mail" ? error.message : error.message.replace(/(?<=\.) .*/s, "");
    const agent = `${advice} ${next}`;
    throw new MailError(error.code, { agent, person: error.forPerson }).about(error.field);
  };
