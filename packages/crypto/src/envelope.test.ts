import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { noblePrimitives } from "./backends/noble.ts";
import { nodePrimitives } from "./backends/node.ts";
import { concat, toHex, toUtf8 } from "./bytes.ts";
import { contentSchedule, SINGLE_USE_NONCE, signedBytes } from "./envelope.ts";
import { CryptoError } from "./errors.ts";
import { decodeHeader, encodeHeader } from "./header.ts";
import { createKeyring, decodeKeyring, encodeKeyring, rotateKeyring } from "./keyring.ts";
import { verifyEnvelope } from "./open.ts";
import { wrapForRecipient } from "./recipient-key.ts";
import { sealEnvelope } from "./seal.ts";

const SEED = 20_300_115;
const [HERE, THERE] = ["0a".repeat(16), "0b".repeat(16)];
const primitives = nodePrimitives;
const keyrings = Object.fromEntries(
  ["alice", "bob", "carol", "dave"].map((name) => [name, createKeyring(primitives)]),
);

function seal(letter = {}, backEnd = primitives) {
  const { to = ["bob"], from = "alice", ...rest } = letter;
  return sealEnvelope(backEnd, {
    kind: "mail",
    sender: {
      handle: from,
      relay: HERE,
      ...(rest.recipients && { domain: "acme.example" }),
      identity: decodeKeyring(backEnd, encodeKeyring(keyrings[from])).current,
    },
    recipients: to.map((handle, at) => ({
      handle,
      relay: HERE,
      role: at ? "cc" : "to",
      ...keyrings[handle].current,
    })),
    threadId: null,
    parentId: null,
    sentAt: 1_000,
    parts: [toUtf8("summary"), toUtf8("body")],
    ...rest,
  });
}

function open(envelope, reader = "bob", backEnd = primitives, keyring = keyrings[reader]) {
  const verified = verifyEnvelope(backEnd, envelope, keyrings.alice.current);
  const own = decodeKeyring(backEnd, encodeKeyring(keyring));
  const at = Math.max(
    0,
    verified.header.recipients.findIndex(({ handle }) => handle === reader),
  );
  const openPart =
    reader === "alice"
      ? verified.openAsSender(own, envelope.senderKey)
      : verified.openAsRecipient({ handle: reader, relay: HERE }, own, envelope.recipientKeys[at]);
  return envelope.parts.map((part, index) => toHex(openPart(index, part)));
}

const resign = (envelope, signer = "alice") => ({
  ...envelope,
  signature: keyrings[signer].current.signing.sign(signedBytes(envelope)),
});
const failsWith = (code) => expect.objectContaining({ code });

describe("properties", () => {
  const backEnd = fc.constantFrom(nodePrimitives, noblePrimitives);
  const letter = fc.record({
    to: fc.shuffledSubarray(["bob", "carol", "dave"], { minLength: 1 }),
    threadId: fc.uuid(),
    parentId: fc.option(fc.uuid()),
    sentAt: fc.integer({ min: 0, max: Date.UTC(9999, 0) }),
    flags: fc.subarray(["from-owner", "task"]),
    files: fc.uniqueArray(
      fc.record({
        id: fc.uuid(),
        size: fc.maxSafeNat(),
        hash: fc.uint8Array({ minLength: 32, maxLength: 32 }),
      }),
      { selector: ({ id }) => id, maxLength: 3 },
    ),
    parts: fc.array(fc.uint8Array({ maxLength: 2_000 }), { minLength: 2, maxLength: 5 }),
  });

  it("what either back end seals, either opens for every party", () => {
    fc.assert(
      fc.property(letter, backEnd, backEnd, (drawn, sealer, opener) => {
        const { envelope, header } = seal(drawn, sealer);
        expect(decodeHeader(envelope.header)).toMatchObject({
          id: header.id,
          threadId: drawn.threadId,
          parentId: drawn.parentId,
          sentAt: drawn.sentAt,
          flags: drawn.flags,
          files: drawn.files,
        });
        for (const reader of ["alice", ...drawn.to]) {
          expect(open(envelope, reader, opener)).toEqual(drawn.parts.map((part) => toHex(part)));
        }
      }),
      { seed: SEED, numRuns: 60 },
    );
  });

  it("any flipped bit, cut or extension of any field is refused", () => {
    const damage = fc.oneof(
      {
        weight: 4,
        arbitrary: fc
          .nat()
          .map(
            (bit) => (bytes) =>
              bytes.map((byte, at) => (at === (bit >> 3) % bytes.length ? byte ^ (1 << (bit % 8)) : byte)),
          ),
      },
      fc.nat().map((length) => (bytes) => bytes.subarray(0, length % bytes.length)),
      fc.uint8Array({ minLength: 1, maxLength: 40 }).map((extra) => (bytes) => concat(bytes, extra)),
    );
    const field = fc.constantFrom(
      "header",
      "commitment",
      "partHashes",
      "signature",
      "parts",
      "recipientKeys",
      "senderKey",
    );
    fc.assert(
      fc.property(field, fc.nat(), damage, backEnd, (name, index, change, opener) => {
        const { envelope } = seal();
        const value = envelope[name];
        const at = index % value.length;
        const changed = Array.isArray(value) ? value.with(at, change(value[at])) : change(value);
        expect(() =>
          open({ ...envelope, [name]: changed }, name === "senderKey" ? "alice" : "bob", opener),
        ).toThrow(CryptoError);
      }),
      { seed: SEED, numRuns: 600 },
    );
  });

  it("a header has one encoding, and other bytes give a CryptoError", () => {
    const { header } = seal({ to: ["bob", "carol"] }).envelope;
    const edits = fc.array(fc.tuple(fc.nat(header.length - 1), fc.nat(255)), { maxLength: 4 });
    const nearMiss = edits.map((list) => list.reduce((bytes, [at, byte]) => bytes.with(at, byte), header));
    fc.assert(
      fc.property(fc.oneof(nearMiss, fc.uint8Array({ maxLength: 300 })), (bytes) => {
        let decoded = null;
        try {
          decoded = decodeHeader(bytes);
        } catch (error) {
          expect(error).toBeInstanceOf(CryptoError);
        }
        if (decoded?.version === 2) expect(toHex(encodeHeader(decoded))).toBe(toHex(bytes));
      }),
      { seed: SEED, numRuns: 3_000 },
    );
  });
});

it("starts a thread with the message's own id, a version 8 UUID", () => {
  const { header } = seal();
  expect(header.id).toMatch(/^[0-9a-f]{8}-[0-9a-f]{4}-8[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}$/);
  expect(header.threadId).toBe(header.id);
});

it("does not open for an agent that it does not name", () => {
  expect(() => open(seal().envelope, "carol")).toThrow(failsWith("CANNOT_DECRYPT"));
});

it("opens with a keyring that has been rotated since", () => {
  const { envelope } = seal();
  for (const reader of ["alice", "bob"]) {
    expect(open(envelope, reader, primitives, rotateKeyring(primitives, keyrings[reader]))).toEqual(
      open(envelope),
    );
  }
});

it("refuses a signature by anyone but the sender in the header", () => {
  const forged = resign(seal().envelope, "carol");
  expect(() => open(forged)).toThrow(failsWith("BAD_SIGNATURE"));
  expect(() => verifyEnvelope(primitives, forged, keyrings.carol.current)).toThrow(
    failsWith("BAD_SIGNATURE"),
  );
});

it("refuses a sender who signs another's message id", () => {
  const { envelope, header } = seal();
  const { id, nonce } = seal({ from: "carol" }).header;
  const claimed = resign({ ...envelope, header: encodeHeader({ ...header, id, nonce }) });
  expect(() => verifyEnvelope(primitives, claimed, keyrings.alice.current)).toThrow(failsWith("MALFORMED"));
});

it("does not let someone pass off another's ciphertext as their own", () => {
  const { envelope } = seal({ from: "carol" });
  const stolen = resign({ ...envelope, header: seal().envelope.header });
  expect(() => open(stolen)).toThrow(failsWith("CANNOT_DECRYPT"));
});

it("refuses a content key that decrypts the parts but is not the committed one", () => {
  const { envelope } = seal();
  const headerHash = primitives.sha256(envelope.header);
  const otherKey = primitives.randomBytes(32);
  const { partKey, commitment } = contentSchedule(primitives, otherKey);
  const parts = [0, 1].map((index) =>
    primitives.encrypt(partKey(index), SINGLE_USE_NONCE, headerHash, toUtf8("x")),
  );
  const route = {
    sender: keyrings.alice.current,
    recipient: { handle: "bob", relay: HERE, ...keyrings.bob.current },
    now: 0,
  };
  const twoFaced = (commitment) => ({
    ...envelope,
    commitment,
    parts,
    partHashes: concat(...parts.map((part) => primitives.sha256(part))),
    recipientKeys: [wrapForRecipient(primitives, route, { headerHash, commitment }, otherKey)],
  });
  expect(open(resign(twoFaced(commitment)))).toEqual(["78", "78"]);
  expect(() => open(resign(twoFaced(envelope.commitment)))).toThrow(failsWith("CANNOT_DECRYPT"));
});

it("names the version that it cannot read", () => {
  expect(() => decodeHeader(seal().envelope.header.with(0, 3))).toThrow(
    "expected envelope version 1 or 2, got 3",
  );
});

describe("two relays' agents of one name", () => {
  const bobs = [
    { handle: "bob", relay: HERE, domain: "acme.example", role: "to", ...keyrings.bob.current },
    { handle: "bob", relay: THERE, domain: "globex.example", role: "to", ...keyrings.carol.current },
  ];

  it("each open their own key, and no other", () => {
    const { envelope } = seal({ recipients: bobs });
    const verified = verifyEnvelope(primitives, envelope, keyrings.alice.current);
    const body = (name, keyring, at) =>
      verified.openAsRecipient(name, keyring, envelope.recipientKeys[at])(1, envelope.parts[1]);
    expect([body(bobs[0], keyrings.bob, 0), body(bobs[1], keyrings.carol, 1)].map(toHex)).toEqual(
      Array(2).fill(toHex(toUtf8("body"))),
    );
    expect(() => body(bobs[1], keyrings.bob, 0)).toThrow(failsWith("CANNOT_DECRYPT"));
  });

  it("cannot arrive at each other's message ids", () => {
    const { envelope, header } = seal({ recipients: bobs });
    const sender = { ...header.sender, relay: THERE, domain: "globex.example" };
    const claimed = resign({ ...envelope, header: encodeHeader({ ...header, sender }) });
    expect(() => verifyEnvelope(primitives, claimed, keyrings.alice.current)).toThrow(
      "does not derive from its sender",
    );
  });

  it.each([undefined, "acme.example", "no domain"])(
    "cannot have the domain %s for the second relay",
    (domain) => {
      expect(() => seal({ recipients: [{ ...bobs[1], domain }] })).toThrow("a domain of its own");
    },
  );

  it("exchange nothing but mail", () => {
    expect(() => seal({ kind: "bridged", recipients: [bobs[1]] })).toThrow(
      "only mail goes from one relay to another",
    );
  });
});
