import { approvalChallenge, envelopeDigest, mailAction, relayExecutor } from "@agentmail/approvals";
import { type Envelope, fromBase64 } from "@agentmail/crypto";
import { type Approval, listBridges, listPasskeys, type Passkey } from "@agentmail/db";
import type { Assertion } from "@agentmail/protocol";
import type { Relay } from "../../platform/relay.ts";

interface Shown {
  /** The digest of what the owner read. */
  shown: Uint8Array;
  /** The request's, while it was pending. */
  expiresAt: number;
}

/** For exactly this envelope, in this request, on this relay. */
export function mailChallenge(
  { settings }: Relay,
  { id, handle }: Approval,
  envelope: Envelope,
  { shown, expiresAt }: Shown,
): Uint8Array {
  const action = mailAction(shown, envelopeDigest(envelope));
  const executor = relayExecutor(settings.publicUrl);
  return approvalChallenge({ executor, agent: handle, requestId: id, expiresAt, action });
}

/** The challenges of all the requests that were approved together, if there were several. */
export const batchOf = ({ batch }: { batch?: string[] }) => batch?.map((challenge) => fromBase64(challenge));

/** The one of the passkeys that signed the challenge on this relay's page. */
export async function findSigner(
  { settings }: Relay,
  challenge: Uint8Array,
  assertion: Assertion,
  passkeys: readonly Passkey[],
) {
  const { checkAssertion } = await import("@agentmail/approvals/assertion");
  return checkAssertion(challenge, assertion, { origin: settings.publicUrl, passkeys });
}

/** A bridge would refuse the word of a passkey that it does not know. */
export async function approvingPasskeys({ db }: Relay, { accountId, bridge }: Approval): Promise<Passkey[]> {
  const passkeys = await listPasskeys(db, accountId);
  if (!bridge) return passkeys;
  const pinned = (await listBridges(db, accountId)).find(({ handle }) => handle === bridge)?.pinnedPasskeys;
  return passkeys.filter(({ credentialId }) => pinned?.includes(credentialId));
}
