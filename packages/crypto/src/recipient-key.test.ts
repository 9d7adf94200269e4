import { expect, it } from "vitest";
import { nodePrimitives } from "./backends/node.ts";
import { toHex, toUtf8 } from "./bytes.ts";
import { createKeyring, decodeKeyring, encodeKeyring, rotateKeyring } from "./keyring.ts";
import { verifyEnvelope } from "./open.ts";
import { sealEnvelope } from "./seal.ts";

const HOUR = 3_600_000;
const relay = "0a".repeat(16);
const reloaded = (keyring) => decodeKeyring(nodePrimitives, encodeKeyring(keyring));
const agreementOf = ({ recipientKeys }) => toHex(recipientKeys[0].subarray(1, 33));

function pair(primitives = nodePrimitives) {
  const [alice, bob] = [createKeyring(nodePrimitives), createKeyring(nodePrimitives)];
  const seal = ({ from = alice, to = bob, handle = "bob", ...more } = {}) =>
    sealEnvelope(primitives, {
      ...{ kind: "mail", threadId: null, parentId: null, sentAt: HOUR, parts: [toUtf8("s"), toUtf8("b")] },
      sender: { handle: "alice", relay, identity: from.current },
      recipients: [{ ...to.current, handle, relay, role: "to" }],
      ...more,
    }).envelope;
  const open = (envelope, keyring = bob, sealedKey = envelope.recipientKeys[0]) =>
    verifyEnvelope(nodePrimitives, envelope, alice.current).openAsRecipient(
      { handle: "bob", relay },
      keyring,
      sealedKey,
    )(1, envelope.parts[1]);
  return { alice, bob, seal, open };
}

it("makes one key agreement for many messages, each of which opens alone and in any order", () => {
  const { bob, seal, open } = pair();
  const envelopes = [0, 1, HOUR - 1].map((later) => seal({ sentAt: HOUR + later }));
  expect(new Set(envelopes.map(agreementOf)).size).toBe(1);
  for (const envelope of envelopes.toReversed()) expect(toHex(open(envelope, reloaded(bob)))).toBe("62");

  let agreed = 0;
  const { agreement } = bob.current;
  bob.current.agreement = { ...agreement, agree: (peer) => ++agreed && agreement.agree(peer) };
  for (const envelope of envelopes) open(envelope);
  expect(agreed).toBe(1);
});

it.each([
  ["an hour on", () => ({ sentAt: 2 * HOUR })],
  ["when the clock is set back", () => ({ sentAt: HOUR - 1 })],
  ["for another recipient", () => ({ handle: "carol" })],
  ["once the recipient's key has changed", ({ bob }) => ({ to: rotateKeyring(nodePrimitives, bob) })],
  ["once the sender's key has changed", ({ alice }) => ({ from: rotateKeyring(nodePrimitives, alice) })],
  ["once the sender's keys have been locked and opened again", ({ alice }) => ({ from: reloaded(alice) })],
])("makes a new one %s", (_, change) => {
  const cast = pair();
  expect(agreementOf(cast.seal())).not.toBe(agreementOf(cast.seal(change(cast))));
});

it("never encrypts twice under one key, even where the header repeats", () => {
  const keys = [];
  const { seal } = pair({
    ...nodePrimitives,
    encrypt: (key, ...rest) => keys.push(toHex(key)) && nodePrimitives.encrypt(key, ...rest),
  });
  const envelopes = Array.from({ length: 50 }, () => seal({ nonce: new Uint8Array(16) }));
  expect(new Set(envelopes.map(({ header }) => toHex(header))).size).toBe(1);
  // Two parts and two wraps.
  expect(new Set(keys).size).toBe(50 * 4);
});

it("does not take one message's key for another's, an unknown suite, or what another reader has cached", () => {
  const { alice, seal, open } = pair();
  const [one, other] = [seal(), seal()];
  open(one);
  for (const sealedKey of [other.recipientKeys[0], one.recipientKeys[0].with(0, 2)])
    expect(() => open(one, undefined, sealedKey)).toThrow("not the one that was signed");
  const thief = {
    ...alice.current,
    keyId: verifyEnvelope(nodePrimitives, one, alice.current).header.recipients[0].keyId,
  };
  expect(() => open(one, { identities: [thief] })).toThrow("not the one that was signed");
});
