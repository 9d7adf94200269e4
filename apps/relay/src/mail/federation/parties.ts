import { crossesRelays, type Header } from "@agentmail/crypto";
import { findStandings } from "@agentmail/db";
import { isRemote, MailError, notAdded, splitRemote } from "@agentmail/protocol";
import type { Relay } from "../../platform/relay.ts";
import { mayWriteTo } from "./directory.ts";

/** For mail that is written here. The other relay would refuse any other domain, and an approval would not show it. */
export function checkOwnDomain({ domains }: Relay, header: Header): void {
  if (!crossesRelays(header) || header.sender.domain === domains.public) return;
  if (!domains.public) throw notAdded(header.recipients.find(({ handle }) => isRemote(handle))?.handle ?? "");
  throw new MailError(
    "VALIDATION_ERROR",
    `The envelope is refused: this relay's domain is ${domains.public}. Start the program that sealed it again.`,
  );
}

/** Before an owner is asked to approve what `deliver` would refuse. */
export async function requireAdded(relay: Relay, header: Header): Promise<void> {
  checkOwnDomain(relay, header);
  for (const { handle, role } of header.recipients) {
    const name = splitRemote(handle);
    const standings = name && (await findStandings(relay.db, header.sender.handle, name));
    if (standings && !standings.some(({ remote, standing }) => remote === handle && mayWriteTo(standing)))
      throw notAdded(handle).about(role);
  }
}
