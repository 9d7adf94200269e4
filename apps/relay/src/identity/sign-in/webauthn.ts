// The passkey ceremonies. Loaded on first use, because the library is large and most relays seldom need it.
import { fromBase64, toBase64Url, toUtf8 } from "@agentmail/crypto";
import { type Account, type Database, type Passkey, recordPasskeyUse, spendChallenge } from "@agentmail/db";
import { type Assertion, type newPasskeyRequest, unauthorized } from "@agentmail/protocol";
import {
  generateAuthenticationOptions,
  generateRegistrationOptions,
  verifyAuthenticationResponse,
  verifyRegistrationResponse,
} from "@simplewebauthn/server";
import { decodeAttestationObject, isoCBOR } from "@simplewebauthn/server/helpers";
import type * as z from "zod";
import type { Relay } from "../../platform/relay.ts";
import { CHALLENGE_MS, type Challenge, newChallenge, readChallenge } from "./challenges.ts";

export const SIGN_IN = "sign-in";
export const checkOf = (account: Account) => `check ${account.id}`;
const enrolment = (account: Account) => `enrol ${account.id}`;
const rpIdOf = ({ settings }: Relay) => new URL(settings.publicUrl).hostname;

export function enrolmentOptions(relay: Relay, account: Account, existing: readonly Passkey[]) {
  return generateRegistrationOptions({
    rpName: "AgentMail Relay",
    rpID: rpIdOf(relay),
    userID: Uint8Array.from(toUtf8(account.id)),
    userName: account.name,
    userDisplayName: account.name,
    challenge: newChallenge(relay, enrolment(account)),
    timeout: CHALLENGE_MS,
    excludeCredentials: existing.map(({ credentialId }) => ({ id: credentialId })),
    authenticatorSelection: { residentKey: "required", userVerification: "required" },
  });
}

/** With no passkeys named, the browser offers any that it has for this host. */
export function assertionOptions(relay: Relay, purpose: string, passkeys?: readonly Passkey[]) {
  return generateAuthenticationOptions({
    rpID: rpIdOf(relay),
    challenge: newChallenge(relay, purpose),
    allowCredentials: passkeys?.map(({ credentialId }) => ({ id: credentialId })),
    timeout: CHALLENGE_MS,
    userVerification: "required",
  });
}

/** Runs one of the library's checks, which throw on any fault in the browser's answer. Undefined on one. */
async function verifying<Result>(
  relay: Relay,
  purpose: string,
  verify: (expected: ReturnType<typeof expectations>) => Promise<Result | undefined>,
): Promise<(Result & { challenge: Challenge }) | undefined> {
  let challenge: Challenge | undefined;
  const expected = expectations(relay, (text) => {
    challenge = readChallenge(relay, purpose, text);
    return challenge !== undefined;
  });
  const result = await verify(expected).catch(() => undefined);
  return result && challenge ? { ...result, challenge } : undefined;
}

function expectations(relay: Relay, expectedChallenge: (text: string) => boolean) {
  const expectedOrigin = relay.settings.publicUrl;
  return { expectedChallenge, expectedOrigin, expectedRPID: rpIdOf(relay), requireUserVerification: true };
}

/** No maker's word is asked for, and to check one the library would fetch addresses from its certificates. */
function withoutAttestation(attestationObject: string): string {
  const authData = decodeAttestationObject(fromBase64(attestationObject)).get("authData");
  const stripped = new Map<string, string | Uint8Array | Map<string, string>>([
    ["fmt", "none"],
    ["attStmt", new Map()],
    ["authData", authData],
  ]);
  return toBase64Url(isoCBOR.encode(stripped));
}

export function verifyEnrolment(
  relay: Relay,
  account: Account,
  credential: z.output<typeof newPasskeyRequest>["credential"],
) {
  return verifying(relay, enrolment(account), async (expected) => {
    const attestationObject = withoutAttestation(credential.response.attestationObject);
    const response = { ...credential, response: { ...credential.response, attestationObject } };
    const made = (await verifyRegistrationResponse({ response, ...expected })).registrationInfo?.credential;
    if (made?.id !== credential.id) return undefined;
    const { id, publicKey, counter } = made;
    return { passkey: { credentialId: id, publicKey, counter, rpId: rpIdOf(relay) } };
  });
}

export const unverified = ({ settings }: Relay) =>
  unauthorized(`The passkey's answer is late or does not verify. Try again, at ${settings.publicUrl}.`);

/** Gives the way to use the assertion up, which throws unless it is good and unused. */
export async function verifyAssertion(relay: Relay, purpose: string, passkey: Passkey, response: Assertion) {
  const { id, credentialId, publicKey, counter } = passkey;
  const verified = await verifying(relay, purpose, async (expected) => {
    const credential = { id: credentialId, publicKey: Uint8Array.from(publicKey), counter };
    const { verified, authenticationInfo } = await verifyAuthenticationResponse({
      response,
      credential,
      ...expected,
    });
    return verified ? { counter: authenticationInfo.newCounter } : undefined;
  });
  return async (tx: Database): Promise<void> => {
    const accepted =
      verified &&
      (await spendChallenge(tx, verified.challenge)) &&
      (await recordPasskeyUse(tx, id, verified.counter, relay.clock()));
    if (!accepted) throw unverified(relay);
  };
}
