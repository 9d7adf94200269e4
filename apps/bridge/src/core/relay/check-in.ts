// Tells the relay what it needs for the list of tools and for the dashboard, in counts and handles only.
import {
  type BridgeReply,
  type BridgeRequest,
  isAhead,
  LIMITS,
  MailError,
  TOOLSETS,
} from "@agentmail/protocol";
import { listGrants } from "../../store/grants.ts";
import type { Bridge } from "../bridge.ts";
import { followPasskeys, pinnedPasskeys } from "./passkeys.ts";

type Linked = Pick<Bridge, "db" | "relay" | "pairing">;

export function healthOf({ accounts }: Pick<Bridge, "accounts">): BridgeRequest<"check_in">["health"] {
  const faults = [...accounts.values()].flatMap(({ problem }) => problem?.fault ?? []);
  const lapsed = faults.filter((fault) => fault === "sign_in").length;
  return { accounts: accounts.size, lapsed, troubled: faults.length - lapsed };
}

export async function checkIn(
  bridge: Linked,
  health: BridgeRequest<"check_in">["health"],
  signal?: AbortSignal,
): Promise<BridgeReply<"check_in">> {
  const { db, relay, pairing } = bridge;
  const all = listGrants(db);
  const grants = [...new Set(all.map(({ agent }) => agent))].map((agent) => ({
    agent,
    toolsets: TOOLSETS.filter((name) =>
      all.some((grant) => grant.agent === agent && grant.toolsets.includes(name)),
    ),
  }));
  const pinned = () => pinnedPasskeys(db).passkeys.map(({ credentialId }) => credentialId);
  const pinnedPasskeysBefore = pinned();
  const reply = await relay("check_in", { grants, health, pinnedPasskeys: pinnedPasskeysBefore }, signal);
  await followPasskeys(db, pairing, reply);
  if (String(pinned()) === String(pinnedPasskeysBefore)) return reply;
  return relay("check_in", { grants, health, pinnedPasskeys: pinned() }, signal);
}

/** Refuses while the two clocks disagree, since the relay then takes no mail, and the bridge would misjudge every deadline. */
export async function checkInOnTime(bridge: Bridge, signal?: AbortSignal): Promise<BridgeReply<"check_in">> {
  const reply = await checkIn(bridge, healthOf(bridge), signal);
  const now = bridge.clock();
  if (!isAhead(now, reply.now) && !isAhead(reply.now, now)) return reply;
  throw new MailError(
    "UNAVAILABLE",
    `The bridge's clock is ${now > reply.now ? "ahead of" : "behind"} the relay's by over ${LIMITS.clockToleranceMinutes} minutes, so mail waits. Correct the one that is wrong.`,
  );
}
