// The fixture is never made again: whatever version 1 wrote has to open in every later release.
import { expect, it } from "vitest";
import fixture from "../fixtures/version-1.json";
import { wasmArgon2id } from "./backends/argon2-wasm.ts";
import { noblePrimitives } from "./backends/noble.ts";
import { nodePrimitives } from "./backends/node.ts";
import { fromHex, fromUtf8 } from "./bytes.ts";
import {
  fingerprintOf,
  KeyHistory,
  publishEpoch,
  rotateKeyring,
  unwrapWithEncryptionKey,
  unwrapWithPassphrase,
  verifyEnvelope,
} from "./index.ts";

const { alice, bob, envelope, expected } = JSON.parse(JSON.stringify(fixture), (_, value) =>
  typeof value === "string" && /^[0-9a-f]{40,}$/.test(value) ? fromHex(value) : value,
);

const RELAY = "0a".repeat(16);

it.each([
  ["node:crypto", nodePrimitives],
  ["noble", noblePrimitives],
])("version 1 keyrings, epochs and envelopes open on %s", async (_, primitives) => {
  const sender = unwrapWithEncryptionKey(primitives, alice.encryptionKey, "alice", alice.wrappedKeyring);
  const recipient = await unwrapWithPassphrase(
    primitives,
    wasmArgon2id,
    bob.passphrase,
    "bob",
    bob.wrappedKeyring,
  );
  expect([sender, recipient].map(({ current }) => fingerprintOf(current.keyId))).toEqual([
    alice.fingerprint,
    bob.fingerprint,
  ]);

  const name = { handle: "alice", relay: RELAY };
  const next = rotateKeyring(primitives, sender);
  const epochs = [...alice.epochs.map((epoch) => ({ ...epoch, version: 1 })), publishEpoch(name, next)];
  const history = new KeyHistory(primitives, name, epochs);
  expect(history.trust(sender.identities[0], next.current.keyId)).toMatchObject({ epoch: 3 });

  const verified = verifyEnvelope(primitives, envelope, alice.epochs[1]);
  const { parts, ...header } = expected;
  expect(verified.header).toMatchObject({
    ...header,
    recipients: [
      { handle: "bob", role: "to" },
      { handle: "alice", role: "cc" },
    ],
  });
  for (const openPart of [
    verified.openAsSender(sender, envelope.senderKey),
    verified.openAsRecipient({ handle: "bob", relay: RELAY }, recipient, envelope.recipientKeys[0]),
  ]) {
    expect(envelope.parts.map((part, index) => fromUtf8(openPart(index, part)))).toEqual(parts);
  }
});
