// The bridge's only connection to the relay: it dials out.
import {
  BRIDGE_PAIRING,
  BRIDGE_WIRE,
  type CallOn,
  callOn,
  type ErrorBody,
  faultCode,
  MailError,
  wirePath,
  wireRefusal,
  withDeadline,
} from "@agentmail/protocol";
import { type BridgeProfile, pairingOf } from "../../store/profile.ts";

/** Past the longest wait for calls. */
const TIMEOUT_MS = 40_000;

export type RelayLink = CallOn<typeof BRIDGE_WIRE>;

const poster =
  (url: string, token: string) => async (operation: string, json: unknown, signal?: AbortSignal) => {
    const reply = await withDeadline(TIMEOUT_MS, signal, async (ending) => {
      const response = await fetch(`${url}${wirePath("bridge", operation)}`, {
        method: "POST",
        headers: { authorization: `Bearer ${token}`, "content-type": "application/json" },
        body: JSON.stringify(json),
        redirect: "manual",
        signal: ending,
      });
      return (await response.json()) as { result?: unknown; error?: ErrorBody; protocol?: number } | null;
    }).catch((error) => {
      throw new MailError(
        "UNAVAILABLE",
        `No relay answers at ${url} (${faultCode(error)}). Check that it runs, and the address.`,
      );
    });
    if (reply?.error?.code && reply.error.message)
      throw wireRefusal("bridge", { ...reply, error: reply.error });
    return reply?.result;
  };

export const relayLink = ({ url, token }: { url: string; token: string }): RelayLink =>
  callOn(BRIDGE_WIRE, poster(url, token));

const relayIds = new WeakMap<RelayLink, string>();

/** It never changes, so each link asks once. */
export async function askRelayId(link: RelayLink): Promise<string> {
  const relayId = relayIds.get(link) ?? (await link("about", {})).relayId;
  relayIds.set(link, relayId);
  return relayId;
}

export const pairingLink = (url: string) => callOn(BRIDGE_PAIRING, poster(url, ""));

/** The bridge as an envelope names it, with its keys. */
export async function senderOf({
  pairing,
  relay,
  keyring,
}: Pick<ReturnType<typeof linked>, "pairing" | "relay" | "keyring">) {
  return { handle: pairing.handle, relay: await askRelayId(relay), keyring };
}

/** For a command that asks the relay itself. */
export function linked<Profile extends BridgeProfile>(profile: Profile) {
  const pairing = pairingOf(profile);
  return { ...profile, pairing, relay: relayLink(pairing) };
}
