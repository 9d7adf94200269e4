import { version } from "../../../package.json";
import { type ErrorBody, MailError } from "./errors.ts";

export const VERSION: string = version;

/**
 * Of what a bridge or a local agent says to its relay. Both ends must have the same. Raise it in any release that
 * changes BRIDGE_WIRE, POST_OFFICE_WIRE, or what is sealed between a bridge and an agent.
 */
export const PROTOCOL = 2;

/** The version is in the path, so a relay that does not speak it has no such route, and does nothing. */
export const wirePath = (wire: "post" | "bridge", operation: string) =>
  `/v1/${wire}/v${PROTOCOL}/${operation}`;

export type Peer = "bridge" | "local agent";

const relayIsOlder = (peer: Peer) =>
  new MailError(
    "UNAVAILABLE",
    `The relay is older than this ${peer}, so nothing was done. No mail is lost. Have the relay's operator upgrade the relay.`,
  );

/** The relay's half of the check. */
export function requireProtocol(peer: Peer, spoken: number): void {
  if (spoken > PROTOCOL) throw relayIsOlder(peer);
  if (spoken === PROTOCOL) return;
  throw new MailError(
    "FORBIDDEN",
    `This ${peer} is older than its relay, so nothing was done. No mail is lost. Upgrade agentmail on the machine where the ${peer} runs, and restart it.`,
  );
}

/** The caller's half. The wire's own refusals name a protocol, so a NOT_FOUND without one is about the route. */
export function wireRefusal(peer: Peer, { error, protocol }: { error: ErrorBody; protocol?: number }) {
  return error.code === "NOT_FOUND" && protocol === undefined ? relayIsOlder(peer) : MailError.from(error);
}
