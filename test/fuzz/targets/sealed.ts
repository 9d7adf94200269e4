// Envelopes and keyrings. A sender holds its own keys, so the damage also goes beneath the signature and the wrapping.
import assert from "node:assert/strict";
import {
  CryptoError,
  createKeyring,
  decodeHeader,
  decodeKeyring,
  encodeKeyring,
  KeyHistory,
  keyIdOf,
  publishEpoch,
  rotateKeyring,
  sealEnvelope,
  skimEnvelope,
  unwrapWithEncryptionKey,
  unwrapWithPassphrase,
  verifyEnvelope,
  wrapWithEncryptionKey,
  wrapWithPassphrase,
} from "@agentmail/crypto";
import { nodePrimitives } from "@agentmail/crypto/node";
import version1 from "../../../packages/crypto/fixtures/version-1.json";
import { signedBytes } from "../../../packages/crypto/src/envelope.ts";
import { encodeHeader } from "../../../packages/crypto/src/header.ts";
import { decodeBody, decodeSummary, encodeSummary } from "../../../packages/mailbox/src/content.ts";
import { type Dice, diceFor } from "../dice.ts";
import { asBytes, asText, mutate, mutateJson, mutateOne } from "../mutate.ts";
import { seededPrimitives } from "../seeded-primitives.ts";
import type { Target } from "../target.ts";

const primitives = seededPrimitives(diceFor("keys"));
const alice = createKeyring(primitives);
const bob = rotateKeyring(primitives, createKeyring(primitives));
const ENCRYPTION_KEY = primitives.randomBytes(32);
const [HERE, THERE] = ["0a".repeat(16), "0b".repeat(16)];
const BOB = { handle: "bob", relay: HERE };
const LARGE_FILE = {
  id: "66027525-dd0c-80fa-8386-dc7bb74debe5",
  size: 2 ** 24,
  hash: primitives.randomBytes(32),
};
const FILE = { name: "a.txt", content_type: "text/plain", size: 4 };
const SUMMARY = { subject: "Hello", attachments: [FILE], expects_reply: true };
const PARTS = [JSON.stringify(SUMMARY), "Body", "File"];

const EPOCH = publishEpoch({ handle: "alice", relay: HERE }, alice);
const EPOCH_FIELDS = [
  Buffer.from("alice"),
  Buffer.from(HERE, "hex"),
  Uint8Array.of(2),
  EPOCH.encPub,
  EPOCH.signPub,
  EPOCH.selfSignature,
].map(asText);

const refuses = (error: unknown) => error instanceof CryptoError;
/** In place of Argon2id, which would take all the time. The cost that it is asked for is what matters. */
const stretch = async (password: Uint8Array, salt: Uint8Array, { memoryKiB }: { memoryKiB: number }) => {
  assert(memoryKiB <= 64 * 1024);
  return nodePrimitives.hmacSha256(salt, password);
};
const wrapped = asText(wrapWithEncryptionKey(primitives, ENCRYPTION_KEY, "bob", bob));
const underPassphrase = asText(await wrapWithPassphrase(primitives, stretch, "open sesame", "bob", bob));

function damagedEnvelope(dice: Dice): string[] {
  const { envelope } = sealEnvelope(seededPrimitives(dice), {
    kind: "mail",
    sender: { handle: "alice", relay: HERE, domain: "acme.example", identity: alice.current },
    recipients: [HERE, THERE].map((relay) => ({
      ...bob.current,
      handle: "bob",
      relay,
      domain: relay === HERE ? "acme.example" : "globex.example",
      role: "to",
    })),
    flags: dice.oneIn(2) ? ["task"] : [],
    files: dice.oneIn(2) ? [LARGE_FILE] : [],
    threadId: null,
    parentId: null,
    sentAt: dice.below(2 ** 32) * 1000,
    parts: PARTS.map(asBytes),
  });
  const { header, commitment, partHashes, signature, senderKey, recipientKeys, parts } = envelope;
  const fields = [header, commitment, partHashes, signature, senderKey, recipientKeys[0], ...parts].map(
    asText,
  );
  return dice.oneIn(2) ? fields.with(0, mutate(dice, asText(header))) : mutateOne(dice, fields);
}

function open(fields: string[], isSignedAgain: boolean): void {
  const [header, commitment, partHashes, signature, senderKey, sealedKey, ...parts] = fields.map(asBytes);
  const head = { header, commitment, partHashes, signature };
  const decoded = decodeHeader(header);
  if (decoded.version === 2)
    assert.equal(asText(encodeHeader(decoded)), fields[0], "a header has one spelling");
  if (isSignedAgain) {
    head.signature = alice.current.signing.sign(signedBytes(head));
    skimEnvelope(nodePrimitives, head, bob, { recipient: BOB, sealedKey });
  }
  const verified = verifyEnvelope(nodePrimitives, head, alice.current);
  for (const openPart of [
    verified.openAsRecipient(BOB, bob, sealedKey),
    verified.openAsSender(alice, senderKey),
  ])
    assert.deepEqual(
      parts.map((part, at) => decodeBody(openPart(at, part))),
      PARTS,
    );
}

export const targets: Record<string, Target> = {
  envelope: { make: damagedEnvelope, run: (fields: string[]) => open(fields, false), refuses },
  "signed-envelope": { make: damagedEnvelope, run: (fields: string[]) => open(fields, true), refuses },
  "version-1-header": {
    make: (dice) => mutate(dice, asText(Buffer.from(version1.envelope.header, "hex"))),
    run(text: string) {
      const { version, sender, flags, files } = decodeHeader(asBytes(text));
      if (version === 1) assert.deepEqual([sender.relay, flags, files], [null, [], []]);
    },
    refuses,
  },
  epoch: {
    make: (dice) => mutateOne(dice, EPOCH_FIELDS),
    run(fields: string[]) {
      const [handle, relay, version, encPub, signPub, selfSignature] = fields.map(asBytes);
      const name = { handle: asText(handle), relay: Buffer.from(relay).toString("hex") };
      const epoch = { ...EPOCH, version: version[0] === 1 ? 1 : 2, encPub, signPub, selfSignature } as const;
      const history = new KeyHistory(nodePrimitives, name, [epoch]);
      if (!history.trust(undefined, keyIdOf(nodePrimitives, epoch))) return;
      assert.deepEqual(fields.with(2, EPOCH_FIELDS[2]), EPOCH_FIELDS);
      assert.equal(epoch.version, 2);
    },
    refuses,
  },
  summary: {
    make: (dice) =>
      dice.oneIn(3) ? mutate(dice, PARTS[0]) : asText(Buffer.from(JSON.stringify(mutateJson(dice, SUMMARY)))),
    run(text: string) {
      const summary = decodeSummary(asBytes(text));
      assert.deepEqual(decodeSummary(encodeSummary(summary)), summary);
    },
    refuses,
  },
  keyring: {
    make: (dice) => mutate(dice, asText(encodeKeyring(bob))),
    run: (text: string) =>
      assert.equal(asText(encodeKeyring(decodeKeyring(nodePrimitives, asBytes(text)))), text),
    refuses,
  },
  "wrapped-keyring": {
    make: (dice) => mutate(dice, wrapped),
    run(text: string) {
      unwrapWithEncryptionKey(nodePrimitives, ENCRYPTION_KEY, "bob", asBytes(text));
      assert.equal(text, wrapped);
    },
    refuses,
  },
  "passphrase-wrap": {
    make: (dice) => mutate(dice, underPassphrase),
    async run(text: string) {
      await unwrapWithPassphrase(nodePrimitives, stretch, "open sesame", "bob", asBytes(text));
      assert.equal(text, underPassphrase);
    },
    refuses,
  },
};
