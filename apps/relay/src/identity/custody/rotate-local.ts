import type { PublicEpoch } from "@agentmail/crypto";
import { lookUpAgents, replaceKeyring } from "@agentmail/db";
import { MailError } from "@agentmail/protocol";
import { author, type Relay } from "../../platform/relay.ts";
import type { Caller } from "../authenticate.ts";
import { changedMeanwhile, checkLocalKeys } from "./stored-keys.ts";

/** The next key pair of an agent that keeps its keys itself. Its present key has to sign it. */
export async function rotateLocalKeys(
  relay: Relay,
  { handle, custody, actor }: Caller,
  epoch: PublicEpoch,
): Promise<void> {
  if (custody !== "local")
    throw new MailError(
      "VALIDATION_ERROR",
      "This agent's keys are on the relay. Rotate them in the dashboard, under Keys.",
    );
  const [entry] = await lookUpAgents(relay.db, [handle]);
  const keys = checkLocalKeys(relay, handle, epoch, { earlier: entry?.epochs });
  if (!(await replaceKeyring(relay.db, author(relay, actor), { handle, replaces: new Uint8Array(), keys })))
    throw changedMeanwhile();
  relay.onOutboxQueued();
}
