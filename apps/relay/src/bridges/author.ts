import type { BridgeRow } from "@agentmail/db";
import { author, type Relay } from "../relay.ts";

export const bridgeAuthor = (relay: Relay, { handle }: BridgeRow) => author(relay, `bridge:${handle}`);
