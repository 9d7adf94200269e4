import { agentNotFound, formatAddress, isRemote, parseAddress, reading } from "@agentmail/protocol";
import { resolveHuman } from "./human.ts";
import type { Mailbox } from "./mailbox.ts";

/** The handle in a `from` argument. A misspelt one is refused, or it would look like a lack of mail. */
export async function parseSender(mailbox: Mailbox, from: string | undefined): Promise<string | undefined> {
  if (from === undefined) return undefined;
  const handle = await resolveHuman(
    mailbox,
    reading("from", () => parseAddress(from, mailbox.domains, { remote: true })),
  );
  const [entry] = await mailbox.postOffice.lookUp({ handles: [handle] });
  if (entry) return isRemote(handle) ? entry.handle : handle;
  throw agentNotFound(formatAddress(handle, mailbox.domains)).about("from");
}
