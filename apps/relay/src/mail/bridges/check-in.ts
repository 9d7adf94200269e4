import { type BridgeRow, recordCheckIn, replaceGrants } from "@agentmail/db";
import { type BridgeReply, type BridgeRequest, endorsement, TOOLSETS } from "@agentmail/protocol";
import { notifyOwner } from "../../identity/push/notify.ts";
import type { Relay } from "../../platform/relay.ts";
import { reviewKeyOf } from "../approvals/held-mail.ts";
import { bridgeAuthor } from "./author.ts";

const inOneForm = (grants: BridgeRequest<"check_in">["grants"]) =>
  [...new Map(grants.map(({ agent, toolsets }) => [agent, toolsets]))]
    .map(([agent, toolsets]) => ({ agent, toolsets: TOOLSETS.filter((name) => toolsets.includes(name)) }))
    .sort((one, other) => (one.agent < other.agent ? -1 : 1));

export async function checkIn(
  relay: Relay,
  bridge: BridgeRow,
  { grants, health, pinnedPasskeys }: BridgeRequest<"check_in">,
): Promise<BridgeReply<"check_in">> {
  const { db } = relay;
  const { handle, accountId } = bridge;
  const { accounts: mailAccounts, lapsed = bridge.lapsed, troubled = bridge.troubled } = health;
  const report = { handle, lastContactAt: relay.clock(), mailAccounts, lapsed, troubled, pinnedPasskeys };
  // A command checks in too, but knows no more of the health than the number of accounts.
  const runningAt = health.lapsed === undefined ? null : report.lastContactAt;
  const stored = await recordCheckIn(db, { ...report, runningAt });
  if (lapsed > bridge.lapsed) await notifyOwner(relay, accountId, "bridge");

  const wanted = inOneForm(grants);
  const isUnchanged = JSON.stringify(inOneForm(stored.grants)) === JSON.stringify(wanted);
  const refused = isUnchanged ? [] : await replaceGrants(db, bridgeAuthor(relay, bridge), bridge, wanted);
  return {
    reviewKey: reviewKeyOf(relay, accountId).publicKey,
    passkeys: stored.passkeys,
    endorsement: bridge.endorsement === null ? null : endorsement.parse(JSON.parse(bridge.endorsement)),
    refused,
    now: relay.clock(),
  };
}
