import { fetchPins, movePin } from "@agentmail/db";
import type { Pins } from "@agentmail/mailbox";
import { author, type Relay } from "../../platform/relay.ts";
import type { Caller } from "../authenticate.ts";

/** The pins of an agent whose keys are on the relay. */
export function storedPins(relay: Relay, { handle, actor, isOwnerActing }: Caller): Pins {
  return {
    async fetch(peers) {
      const rows = await fetchPins(relay.db, { handle, peers });
      return new Map(rows.map(({ peer, epoch, keyId, distrusted }) => [peer, { epoch, keyId, distrusted }]));
    },
    async move(peer, from, to) {
      const replaces = from?.keyId ?? null;
      await movePin(relay.db, {
        // An owner's reading pins too, or they could be shown two keys' mail as one sender's. It is not their act.
        author: author(relay, isOwnerActing ? "relay" : actor),
        action: "key.pin",
        handle,
        peer,
        ...to,
        replaces,
      });
    },
  };
}
