import type { BridgeRow } from "@agentmail/db";
import { author, type Relay } from "../../platform/relay.ts";

export const bridgeAuthor = (relay: Relay, { handle }: BridgeRow) => author(relay, `bridge:${handle}`);
