// Tests the way to another relay and back, and says what to mend.
import { sameBytes } from "@agentmail/crypto";
import { findPeersOf, type Peer } from "@agentmail/db";
import {
  DISCOVERY_PATH,
  describeTrouble,
  type Finding,
  fieldError,
  isOwnDomain,
  type PeerTrouble,
  parseRemoteDomain,
  quote,
} from "@agentmail/protocol";
import { callPeer } from "../mail/federation/call-peer.ts";
import { discover, fetchDocument } from "../mail/federation/discovery.ts";
import { loadOwnKeys } from "../mail/federation/own-keys.ts";
import { asPeerError, PeerError } from "../mail/federation/peer-error.ts";
import { isPublicUrl } from "../platform/public-domain.ts";
import type { Relay } from "../platform/relay.ts";
import { fail, ok, type Verdict, warn } from "./verdict.ts";

const CLOCK_WARNING_MS = 60_000;

/** For whoever runs the relay of `domain`, or the one that looks for it. */
function adviceFor(domain: string, trouble: PeerTrouble): string {
  switch (trouble) {
    case "unknown_host":
    case "not_allowed":
      return `Check the spelling and the DNS of ${domain}. On a private network, the relay that looks for it needs it in FEDERATION_PEERS.`;
    case "no_document":
    case "bad_document":
      return `https://${domain}${DISCOVERY_PATH} must give, with no redirect, the document that the relay itself serves at that path. FEDERATION must be on there.`;
    case "bad_certificate":
      return `Give ${domain} and its relay a certificate from a public authority.`;
    case "clock":
      return "Have the clocks of both machines synchronised.";
    case "keys_changed":
      return `If ${domain} was restored from a backup, the other relay's owner presses "Trust its keys" on the Relay page.`;
    case "replaced":
      return `If ${domain} has a new relay, publish its document, and add its agents again under Contacts.`;
    case "bad_signature":
    case "bad_answer":
      return "After a key rotation, copy the relay's document to its domain again. No proxy may change a request's path, headers or body.";
    case "other_version":
    case "malformed":
      return "Upgrade both relays to the same release.";
    case "blocked":
    case "blocked_here":
      return "The owner who blocked it can undo that on the Relay page.";
    case "rate_limited":
      return "Wait a quarter of an hour, and try again.";
    default:
      return `Check that the relay of ${domain} runs, and that no firewall is in the way.`;
  }
}

const failure = (domain: string, trouble: PeerTrouble) =>
  fail(`${describeTrouble(domain, trouble)} ${adviceFor(domain, trouble)}`);

/** On a private network only the other relay knows the way here, and the last checks cover it. */
async function checkOwnDocument(relay: Relay, own: string): Promise<Verdict> {
  if (!isPublicUrl(relay.federationUrl ?? relay.settings.publicUrl))
    return ok(`This relay is ${own}, on a private network.`);
  const found = await fetchDocument(relay, own).catch(asPeerError);
  if (found instanceof PeerError) return warn(`Seen from here: ${failure(own, found.trouble).message}`);
  const { key } = await loadOwnKeys(relay);
  if (found.relayId === relay.id && sameBytes(found.keys.subarray(-key.publicKey.length), key.publicKey))
    return ok(`This relay is ${own}, and its document is published there.`);
  return fail(`The document at ${own} lacks this relay's present key. ${adviceFor(own, "bad_document")}`);
}

async function* checkBothWays(relay: Relay, own: string, peer: Peer): AsyncGenerator<[string, Verdict]> {
  const { domain } = peer;
  const answer = await callPeer(relay, peer, "ping", { callBack: true }).catch(asPeerError);
  if (answer instanceof PeerError) {
    const { trouble, itsTrouble } = answer;
    if (!itsTrouble) return yield [trouble === "clock" ? "clocks" : "outbound", failure(domain, trouble)];
    return yield ["inbound", fail(`Seen from ${domain}: ${failure(own, itsTrouble).message}`)];
  }
  yield [
    "outbound",
    ok(`${domain} finds this relay's document and accepts its signature, and signs its answer.`),
  ];
  const drift = Math.abs(answer.time - relay.clock());
  yield [
    "clocks",
    drift < CLOCK_WARNING_MS
      ? ok("The two clocks agree.")
      : warn(
          `The clocks are ${Math.round(drift / 1000)} seconds apart, and mail stops at 300. ${adviceFor(domain, "clock")}`,
        ),
  ];
  const back = answer.callBack ?? "unavailable";
  yield [
    "inbound",
    back === "ok"
      ? ok(`A signed request from ${domain} reaches this relay, and is accepted.`)
      : fail(`Seen from ${domain}: ${failure(own, back).message}`),
  ];
}

export async function diagnosePeer(relay: Relay, named: string): Promise<Finding[]> {
  const domain = parseRemoteDomain(named.replace(/^[^@]*@/, ""));
  if (!domain || isOwnDomain(domain, relay.domains))
    throw fieldError(
      "domain",
      `${quote(named)} is not another relay's domain. Give the part of its addresses after the @.`,
    );
  const own = relay.domains.public;
  if (!own) return [{ check: "this relay", ...fail(relay.obstacle ?? "") }];
  const findings: Finding[] = [{ check: "this relay", ...(await checkOwnDocument(relay, own)) }];

  const isBlocked = (await findPeersOf(relay.db, domain)).some(({ blocked }) => blocked);
  const peer = isBlocked ? new PeerError("blocked_here") : await discover(relay, domain).catch(asPeerError);
  if (peer instanceof PeerError)
    return [...findings, { check: "discovery", ...failure(domain, peer.trouble) }];
  const url = relay.settings.fixedPeers.get(domain) ?? peer.url;
  findings.push({ check: "discovery", ...ok(`${domain} names the relay ${peer.relayId} at ${url}.`) });
  for await (const [check, verdict] of checkBothWays(relay, own, peer)) findings.push({ check, ...verdict });
  return findings;
}
