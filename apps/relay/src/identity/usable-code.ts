import { findAccount, findUsablePairing } from "@agentmail/db";
import { isBridgeHandle, LIMITS, MailError, unauthorized } from "@agentmail/protocol";
import type { Relay } from "../platform/relay.ts";
import { valid } from "./sign-in/lifetimes.ts";
import { suspended } from "./sign-in/sessions.ts";
import { hashCode } from "./sign-in/typed-codes.ts";

const COMMANDS = { agent: "agentmail pair CODE", bridge: "agentmail bridge setup --code CODE" };

export const deadCode = () =>
  unauthorized(
    `That pairing code is mistyped, used, another relay's or over ${LIMITS.pairingMinutes} minutes old. Make another in the dashboard.`,
  );

export async function usablePairing(relay: Relay, code: string, wanted: keyof typeof COMMANDS) {
  const pairing = await findUsablePairing(relay.db, hashCode(relay, code), valid("pairing", relay.clock()));
  if (!pairing) throw deadCode();
  if ((await findAccount(relay.db, pairing.accountId))?.suspendedAt !== null) throw suspended();
  const kind = isBridgeHandle(pairing.handle) ? "bridge" : "agent";
  if (kind === wanted) return pairing;
  throw new MailError("VALIDATION_ERROR", `That code is for another command. Run: ${COMMANDS[kind]}`);
}
