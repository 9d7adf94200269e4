// What another relay may cost this one in an hour, by guessing at handles, sending what is refused, and asking for mail again.
import { addStrikes, type Peer, sumStrangersStrikes } from "@agentmail/db";
import { HOUR } from "@agentmail/protocol";
import type { Relay } from "../../platform/relay.ts";

const COST = { guess: 10, refusal: 1, restore: 400 };
const MOST = { introduced: 2_000, stranger: 600, allStrangers: 6_000 };

export const STRIKES_RETRY_SECONDS = 900;

/** False once the peer is past its limit. It is counted in the database, so it holds on any number of relays. */
export async function strike({ db, clock }: Relay, peer: Peer, kind: keyof typeof COST): Promise<boolean> {
  const now = clock();
  const own = await addStrikes(db, peer.id, COST[kind], { now, since: now - HOUR });
  if (peer.introduced) return own <= MOST.introduced;
  return (
    own <= MOST.stranger && (await sumStrangersStrikes(db, now - HOUR, MOST.stranger)) <= MOST.allStrangers
  );
}
