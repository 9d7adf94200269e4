import { readFileSync } from "node:fs";
import { join } from "node:path";
import { ED25519_TORSION_SUBGROUP, ed25519 } from "@noble/curves/ed25519.js";
import { bytesToNumberLE, numberToBytesLE } from "@noble/curves/utils.js";
import { sha512 } from "@noble/hashes/sha2.js";
import fc from "fast-check";
import * as HPKE from "hpke";
import { describe, expect, it } from "vitest";
import { findVectors } from "../../../../test/support/vectors.ts";
import { concat, fromHex, NO_BYTES, toHex, toUtf8 } from "../bytes.ts";
import { hpkeExport, hpkeOpen, hpkeSeal, receiverExporter, senderExporter } from "../hpke.ts";
import { noblePrimitives } from "./noble.ts";
import { nodePrimitives } from "./node.ts";
import { hasStrictPoints } from "./strict-points.ts";

const vectors = findVectors();
const { Point } = ed25519;
const message = toUtf8("a message");

describe.each([
  ["node:crypto", nodePrimitives],
  ["noble", noblePrimitives],
])("the %s back end", (_, primitives) => {
  describe.skipIf(!vectors)("the published vectors", () => {
    it("seals and opens RFC 9180's base mode with AES-256-GCM", () => {
      const all = JSON.parse(readFileSync(join(vectors, "hpke-x25519-base.json"), "utf8"));
      const { skEm, skRm, pkRm, enc, info, encryptions } = all.find((vector) => vector.aead_id === 2);
      const { aad, pt, ct } = encryptions[0];
      const binding = { info: fromHex(info), associated: fromHex(aad) };
      const fixed = { ...primitives, ephemeralKey: () => primitives.agreementKey(fromHex(skEm)) };
      expect(toHex(hpkeSeal(fixed, fromHex(pkRm), binding, fromHex(pt)))).toBe(enc + ct);
      expect(
        toHex(hpkeOpen(primitives, primitives.agreementKey(fromHex(skRm)), binding, fromHex(enc + ct))),
      ).toBe(pt);
    });

    it("exports RFC 9180's secrets, at both ends", () => {
      const all = JSON.parse(readFileSync(join(vectors, "hpke-x25519-base.json"), "utf8"));
      const { skEm, skRm, pkRm, enc, info, exports } = all.find((vector) => vector.aead_id === 2);
      const fixed = { ...primitives, ephemeralKey: () => primitives.agreementKey(fromHex(skEm)) };
      const { encapsulated, exporter } = senderExporter(fixed, fromHex(pkRm), fromHex(info));
      expect(toHex(encapsulated)).toBe(enc);
      const reader = primitives.agreementKey(fromHex(skRm));
      expect(exports).toHaveLength(3);
      for (const secret of [exporter, receiverExporter(primitives, reader, encapsulated, fromHex(info))]) {
        for (const { exporter_context, exported_value } of exports)
          expect(toHex(hpkeExport(primitives, secret, fromHex(exporter_context)))).toBe(exported_value);
      }
    });

    it("signs and verifies the Ed25519 authors' inputs", () => {
      const lines = readFileSync(join(vectors, "ed25519.txt"), "utf8").trim().split("\n");
      expect(lines.length).toBeGreaterThan(100);
      for (const line of lines) {
        const [secret, publicKey, text, signed] = line.split(":");
        const key = primitives.signingKey(fromHex(secret.slice(0, 64)));
        expect(toHex(key.publicKey)).toBe(publicKey);
        expect(toHex(key.sign(fromHex(text)))).toBe(signed.slice(0, 128));
        expect(primitives.verify(key.publicKey, fromHex(text), fromHex(signed.slice(0, 128)))).toBe(true);
      }
    });
  });

  it("interoperates with the hpke package in both directions", async () => {
    const suite = new HPKE.CipherSuite(
      HPKE.KEM_DHKEM_X25519_HKDF_SHA256,
      HPKE.KDF_HKDF_SHA256,
      HPKE.AEAD_AES_256_GCM,
    );
    const theirs = await suite.GenerateKeyPair(true);
    const ours = primitives.agreementKey(await suite.SerializePrivateKey(theirs.privateKey));
    const binding = { info: toUtf8("info"), associated: toUtf8("associated") };
    const options = { info: binding.info, aad: binding.associated };

    const sealed = hpkeSeal(primitives, ours.publicKey, binding, message);
    expect(toHex(await suite.Open(theirs, sealed.subarray(0, 32), sealed.subarray(32), options))).toBe(
      toHex(message),
    );

    const { encapsulatedSecret, ciphertext } = await suite.Seal(theirs.publicKey, message, options);
    const received = concat(encapsulatedSecret, ciphertext);
    expect(toHex(hpkeOpen(primitives, ours, binding, received))).toBe(toHex(message));
    expect(hpkeOpen(primitives, ours, { ...binding, info: NO_BYTES }, received)).toBeNull();

    const { info } = binding;
    const sending = senderExporter(primitives, ours.publicKey, info);
    const exported = await suite.ReceiveExport(theirs, sending.encapsulated, message, 32, { info });
    expect(toHex(hpkeExport(primitives, sending.exporter, message))).toBe(toHex(exported));
    const sent = await suite.SendExport(theirs.publicKey, message, 32, {
      info,
    });
    const exporter = receiverExporter(primitives, ours, sent.encapsulatedSecret, info);
    expect(toHex(hpkeExport(primitives, exporter, message))).toBe(toHex(sent.exportedSecret));
  });

  it("refuses to agree with a low-order or short X25519 key", () => {
    for (const peer of [new Uint8Array(32), fromHex(`01${"00".repeat(31)}`), new Uint8Array(31)]) {
      expect(() => primitives.ephemeralKey().agree(peer)).toThrow(
        expect.objectContaining({ code: "BAD_PUBLIC_KEY" }),
      );
    }
  });

  it("refuses the signature that fits every message under the identity key", () => {
    const signature = concat(Point.BASE.toBytes(), numberToBytesLE(1n, 32));
    expect(primitives.verify(Point.ZERO.toBytes(), message, signature)).toBe(false);
  });

  it("refuses a signature whose S is not reduced", () => {
    const key = primitives.signingKey(primitives.randomBytes(32));
    const signature = key.sign(message);
    const unreduced = numberToBytesLE(bytesToNumberLE(signature.subarray(32)) + Point.Fn.ORDER, 32);
    expect(primitives.verify(key.publicKey, message, signature)).toBe(true);
    expect(primitives.verify(key.publicKey, message, concat(signature.subarray(0, 32), unreduced))).toBe(
      false,
    );
  });

  it("refuses a signature that holds only when multiplied by the cofactor", () => {
    const publicKey = Point.BASE.multiply(7n).toBytes();
    const commitment = Point.BASE.multiply(11n).add(Point.fromHex(ED25519_TORSION_SUBGROUP[1])).toBytes();
    const challenge = bytesToNumberLE(sha512(concat(commitment, publicKey, message)));
    const signature = concat(commitment, numberToBytesLE(Point.Fn.create(11n + challenge * 7n), 32));
    expect(ed25519.verify(signature, message, publicKey, { zip215: false })).toBe(true);
    expect(primitives.verify(publicKey, message, signature)).toBe(false);
  });
});

it("both back ends give the same HMAC for every length of key and data", () => {
  const bytes = (maxLength) => fc.uint8Array({ maxLength, size: "max" });
  fc.assert(
    fc.property(bytes(80), fc.array(bytes(300), { maxLength: 3 }), (key, pieces) => {
      expect(toHex(nodePrimitives.hmacSha256(key, ...pieces))).toBe(
        toHex(noblePrimitives.hmacSha256(key, ...pieces)),
      );
    }),
    { seed: 20_300_115, numRuns: 2_000 },
  );
});

it("knows every small-order point, and non-canonical encodings", () => {
  const good = Point.BASE.toBytes();
  expect(hasStrictPoints(good, concat(good, good))).toBe(true);
  for (const point of [...ED25519_TORSION_SUBGROUP, `f0${"ff".repeat(30)}7f`].map(fromHex)) {
    expect(hasStrictPoints(point, concat(good, good))).toBe(false);
    expect(hasStrictPoints(good, concat(point, good))).toBe(false);
  }
});

it("gives public keys that keep no shared buffer alive", () => {
  const secret = nodePrimitives.randomBytes(32);
  for (const { publicKey } of [nodePrimitives.agreementKey(secret), nodePrimitives.signingKey(secret)])
    expect(publicKey.buffer.byteLength).toBe(32);
});
