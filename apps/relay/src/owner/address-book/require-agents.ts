import { lookUpAgents } from "@agentmail/db";
import { agentNotFound, formatAddress } from "@agentmail/protocol";
import type { Relay } from "../../platform/relay.ts";

export async function requireAgents(relay: Relay, field: string, handles: readonly string[]): Promise<void> {
  const live = (await lookUpAgents(relay.db, handles)).filter(({ deleted }) => !deleted);
  const missing = handles.find((handle) => !live.some((entry) => entry.handle === handle));
  if (missing) throw agentNotFound(formatAddress(missing, relay.domains)).about(field);
}
