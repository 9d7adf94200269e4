import type { BridgeList, BridgeSummary } from "@agentmail/protocol";
import { useAccountQuery } from "../api/index.ts";

export type Passkey = BridgeList["passkeys"][number];

export const useBridges = ({ live = false } = {}) => useAccountQuery<BridgeList>("/bridges", { live });

/** A bridge may still name a passkey that the account has removed. */
export const trustedBy = (bridge: BridgeSummary, passkeys: Passkey[]) =>
  passkeys.filter(({ id }) => bridge.passkeys.includes(id));

export const namesOf = (named: { name: string }[]) =>
  new Intl.ListFormat("en").format(named.map(({ name }) => `“${name}”`));
