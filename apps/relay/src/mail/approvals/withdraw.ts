// Requests that end although nobody has rejected them.
import { type Approval, type Author, findOrphans, type Requester } from "@agentmail/db";
import { author, type Relay } from "../../platform/relay.ts";
import { step } from "./steps.ts";

const BATCH = 100;

export const withdraw = (relay: Relay, by: Author, approval: Approval, note: string | undefined) =>
  step(relay, by, approval, "rejected", { note, isWithdrawn: true });

/** Those of a revoked bridge, which nothing could carry out. */
export async function withdrawOrphans(relay: Relay, who?: Requester): Promise<void> {
  for (let hasMore = true; hasMore; ) {
    const orphans = await findOrphans(relay.db, BATCH, who);
    for (const orphan of orphans)
      await withdraw(relay, author(relay, "relay"), orphan, "Its bridge was revoked, or paired again.");
    hasMore = orphans.length === BATCH;
  }
}
