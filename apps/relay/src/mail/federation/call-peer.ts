// One signed request to another relay, and the back-off that follows a failed one.
import { toBase64Url, toUtf8 } from "@agentmail/crypto";
import { type Peer, updatePeer } from "@agentmail/db";
import {
  backOff,
  FEDERATION_WIRE,
  type FederationOperation,
  type FederationReply,
  type FederationRequest,
  federationPath,
  MINUTE,
  type PeerTrouble,
  requestRefusal,
} from "@agentmail/protocol";
import * as z from "zod";
import type { Relay } from "../../platform/relay.ts";
import { confirm, fetchFrom, isSignedBy, jsonIn, recheck } from "./discovery.ts";
import { loadOwnKeys } from "./own-keys.ts";
import { PeerError } from "./peer-error.ts";
import { digestOf, readSignature, sign } from "./signatures.ts";

const ANSWER_BYTES = 512 * 1024;
const LONGEST_BACK_OFF_MS = 15 * MINUTE;
export const LONGEST_RETRY_AFTER_SECONDS = 3_600;

const BY_STATUS: Record<number, PeerTrouble> = { 404: "no_document", 413: "low_limit", 429: "rate_limited" };

function refusalIn({ status, headers, body }: Awaited<ReturnType<Relay["fetchPublic"]>>): PeerError {
  const { refusal, cause } = requestRefusal.safeParse(jsonIn(body)).data ?? {};
  const retryAfter = Math.min(Math.ceil(Number(headers["retry-after"])), LONGEST_RETRY_AFTER_SECONDS);
  const trouble = refusal ?? BY_STATUS[status] ?? "unavailable";
  return new PeerError(trouble, {
    retryAfter: retryAfter > 0 ? retryAfter : undefined,
    itsTrouble: cause,
    status,
  });
}

/** Any failure on the other side's part is a PeerError. */
export async function callPeer<Name extends FederationOperation>(
  relay: Relay,
  known: Peer,
  operation: Name,
  request: FederationRequest<Name>,
): Promise<FederationReply<Name>> {
  const { primitives, domains } = relay;
  if (!domains.public) throw new PeerError("off_here");
  if (known.blocked) throw new PeerError("blocked_here");
  // One that fails may have moved.
  const peer = await confirm(relay, known.failures > 0 ? await recheck(relay, known, 10 * MINUTE) : known);
  const schemas: { request: z.ZodType; reply: z.ZodType } = FEDERATION_WIRE[operation];
  const body = toUtf8(JSON.stringify(z.encode(schemas.request, request)));
  const [path, nonce] = [federationPath(operation), toBase64Url(primitives.randomBytes(18))];
  const unsigned = {
    "content-type": "application/json",
    "content-digest": digestOf(primitives, body),
    "agentmail-from": domains.public,
    "agentmail-to": peer.relayId,
  };
  const message = { method: "POST", url: `https://${peer.domain}${path}`, headers: unsigned };
  const headers = await sign(message, await loadOwnKeys(relay), relay.clock(), nonce);
  const answer = await fetchFrom(relay, peer, path, {
    method: "POST",
    headers,
    body,
    largestBytes: ANSWER_BYTES,
    keepsConnection: true,
  });
  if (answer.status !== 200) {
    const refusal = refusalIn(answer);
    if (refusal.trouble === "replaced") await recheck(relay, peer);
    throw refusal;
  }
  // Whoever takes over its address could otherwise swallow mail, or name keys for its agents.
  const signature = await readSignature(answer);
  const isGenuine =
    signature?.nonce === nonce &&
    answer.headers["content-digest"] === digestOf(primitives, answer.body) &&
    (await isSignedBy(relay, peer, signature));
  const reply = isGenuine ? schemas.reply.safeParse(jsonIn(answer.body)) : undefined;
  if (!reply?.success) throw new PeerError("bad_answer");
  return reply.data as FederationReply<Name>;
}

/** Returns how many requests have now failed in a row. */
export async function backOffFrom(
  relay: Relay,
  peer: Peer,
  { trouble, retryAfter = 0 }: PeerError,
): Promise<number> {
  const [now, failures] = [relay.clock(), peer.failures + 1];
  // Spread out, so that a relay which comes back is not met by everyone at once.
  const pause = backOff(peer.failures, 1_000, LONGEST_BACK_OFF_MS) * (1 + Math.random() / 10);
  const retryAt = now + Math.round(Math.max(pause, retryAfter * 1000));
  await updatePeer(relay.db, peer.id, { failures, retryAt, trouble, troubleAt: now });
  if (failures === 1) relay.log.info(`peer.${trouble}`);
  return failures;
}
