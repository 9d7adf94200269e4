// Sends agent mail on its owner's approval, whether or not the agent is still there.
import { type Approval, type Author, findApprovedMail, findOwnedAgent } from "@agentmail/db";
import { author, type Relay } from "../../platform/relay.ts";
import { hostedPostOffice } from "../post-office/hosted-post-office.ts";
import { execute } from "./execute.ts";
import { inTime } from "./lifetimes.ts";

const BATCH = 100;

/** A bridge's request is left to its bridge. */
export async function sendApproved(relay: Relay, { actor }: Author, approved: Approval): Promise<void> {
  const agent = !approved.bridge && (await findOwnedAgent(relay.db, approved.accountId, approved.handle));
  if (!agent) return;
  const { send } = hostedPostOffice(relay, { ...agent, actor, log: relay.log });
  await execute(relay, actor, approved, send);
}

export async function sendLeftOver(relay: Relay): Promise<void> {
  for (const approved of await findApprovedMail(relay.db, inTime(relay), BATCH))
    await sendApproved(relay, author(relay, "relay"), approved);
}
