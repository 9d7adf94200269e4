import type { Identity } from "@agentmail/db";
import { MailError, unauthorized } from "@agentmail/protocol";
import { createRemoteJWKSet, errors, jwtVerify } from "jose";
import type { Relay } from "../../platform/relay.ts";
import { identityOf } from "./identity.ts";

export type JwtVerifier = (jwt: string) => Promise<Identity>;

/** Public-key algorithms only: a shared secret cannot be published in a key set. */
const ALGORITHMS = ["ES256", "ES384", "ES512", "RS256", "RS384", "RS512", "PS256", "EdDSA", "Ed25519"];
const ISSUER_FAULTS = new Set(["ERR_JOSE_GENERIC", "ERR_JWKS_TIMEOUT", "ERR_JWKS_INVALID"]);

const refused = (reason: string) =>
  unauthorized(`The JWT is refused: ${reason}. Get a new one from the issuer.`).about("jwt");

function reasonOf(error: errors.JOSEError): string {
  if (error instanceof errors.JWTExpired) return "it has expired";
  if (error instanceof errors.JWTClaimValidationFailed) return `its "${error.claim}" is missing or wrong`;
  return "it is not signed by a published key of the configured issuer";
}

export function jwtVerifier(relay: Relay, settings: NonNullable<Relay["settings"]["jwt"]>): JwtVerifier {
  const { issuer, audience, jwksUrl } = settings;
  const keys = createRemoteJWKSet(new URL(jwksUrl));
  return async (jwt) => {
    const { payload } = await jwtVerify(jwt, keys, {
      issuer,
      audience,
      algorithms: ALGORITHMS,
      requiredClaims: ["exp", "sub"],
      currentDate: new Date(relay.clock()),
      clockTolerance: 5,
    }).catch((error: unknown) => {
      if (error instanceof errors.JOSEError && !ISSUER_FAULTS.has(error.code)) throw refused(reasonOf(error));
      relay.log.fault("jwks.failed", error);
      throw new MailError("UNAVAILABLE", "The JWT issuer's keys could not be fetched. Try again shortly.", 5);
    });
    const identity = identityOf(issuer, payload);
    if (!identity) throw refused('its "sub" is unusable');
    return identity;
  };
}
