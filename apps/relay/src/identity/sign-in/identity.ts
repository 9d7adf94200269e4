import { type Author, type Identity, insertIdentity, listIdentities } from "@agentmail/db";
import { firstCharacters, forbidden, INVISIBLE, LIMITS } from "@agentmail/protocol";
import type { Relay } from "../../platform/relay.ts";
import { identityTaken } from "./register.ts";
import { lockLiveAccount } from "./sessions.ts";

/** OpenID Connect Core §2: at most 255 ASCII characters. */
const SUBJECT = /^[ -~]{1,255}$/;

const printable = (claim: unknown) =>
  typeof claim === "string"
    ? firstCharacters(
        claim
          .normalize("NFKC")
          .replace(INVISIBLE, "")
          .replace(/\p{Cc}|\p{Cs}/gu, "")
          .trim(),
        100,
      )
    : "";

/** From claims that have been verified. Undefined when they name nobody. */
export function identityOf(issuer: string, claims: Record<string, unknown>): Identity | undefined {
  const { sub, email, email_verified, name, preferred_username } = claims;
  if (typeof sub !== "string" || !SUBJECT.test(sub)) return undefined;
  const label = [email_verified === false ? null : email, preferred_username, name, sub]
    .map(printable)
    .find(Boolean);
  return label ? { issuer, subject: sub, label } : undefined;
}

export function linkIdentity(relay: Relay, by: Author, accountId: string, identity: Identity): Promise<void> {
  return relay.db.transaction(async (tx) => {
    await lockLiveAccount(tx, accountId);
    const linked = await listIdentities(tx, accountId);
    if (linked.some(({ issuer, subject }) => issuer === identity.issuer && subject === identity.subject))
      return;
    if (linked.length >= LIMITS.identitiesPerAccount)
      throw forbidden(`An account may link ${LIMITS.identitiesPerAccount} identities. Unlink one first.`);
    if (!(await insertIdentity(tx, by, accountId, identity))) throw identityTaken();
  });
}
