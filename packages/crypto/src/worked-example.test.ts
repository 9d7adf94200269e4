// The fixture is never made again. It is read here twice: by our code, and by the steps of docs/internals/envelope.md alone.
import { createDecipheriv, createHash, createHmac, createPublicKey, verify } from "node:crypto";
import * as HPKE from "hpke";
import { expect, it } from "vitest";
import fixture from "../fixtures/version-2.json";
import { noblePrimitives } from "./backends/noble.ts";
import { nodePrimitives } from "./backends/node.ts";
import { fromUtf8, toHex, toUtf8 } from "./bytes.ts";
import { decodeKeyring, KeyHistory, relayIdOf, sealEnvelope, verifyEnvelope } from "./index.ts";

const { sender, recipient, random, envelope, expected } = JSON.parse(
  JSON.stringify(fixture),
  (name, value) =>
    name !== "relay" && /^[0-9a-f]{32,}$/.test(value) && typeof value === "string"
      ? Buffer.from(value, "hex")
      : value,
);

it.each([
  ["node:crypto", nodePrimitives],
  ["noble", noblePrimitives],
])("version 2 epochs and envelopes open on %s, which seals the same bytes", (_, primitives) => {
  const [from, to] = [sender, recipient].map(({ keyring }) => decodeKeyring(primitives, keyring));
  expect(relayIdOf(primitives, sender.relaySignPub)).toBe(sender.relay);
  const history = new KeyHistory(primitives, sender, sender.epochs);
  expect(history.trust(from.identities[0], from.current.keyId)).toMatchObject({ epoch: 2 });

  const { parts, ...header } = expected;
  const verified = verifyEnvelope(primitives, envelope, sender.epochs[1]);
  expect(verified.header).toMatchObject(header);
  for (const openPart of [
    verified.openAsSender(from, envelope.senderKey),
    verified.openAsRecipient(recipient, to, envelope.recipientKeys[0]),
  ]) {
    expect(envelope.parts.map((part, index) => fromUtf8(openPart(index, part)))).toEqual(parts);
  }

  const fixed = {
    ...primitives,
    randomBytes: () => Buffer.concat([random.nonce, random.contentKey]),
    ephemeralKey: () => primitives.agreementKey(random.ephemeralSecret),
  };
  const again = sealEnvelope(fixed, {
    ...{ ...header, kind: "mail", threadId: null, parentId: null, parts: parts.map(toUtf8) },
    sender: { ...sender, identity: from.current },
    recipients: [{ ...recipient, ...to.current, role: "to" }],
  }).envelope;
  const inHex = (fields) =>
    Object.values(fields)
      .flat()
      .map((bytes) => toHex(bytes));
  expect(inHex(again)).toEqual(inHex(envelope));
});

it("opens by the manual, with node:crypto and the hpke package", async () => {
  const join = (...pieces) => Buffer.concat(pieces.map((piece) => Buffer.from(piece)));
  const L = (text, version = 1) => `agentmail/v${version}/${text}\0`;
  const H = (...pieces) =>
    createHash("sha256")
      .update(join(...pieces))
      .digest();
  const extract = (salt, input) => createHmac("sha256", salt).update(input).digest();
  const expand = (key, ...info) => extract(key, join(...info, [1]));
  const uint = (value, width) => Buffer.from(value.toString(16).padStart(2 * width, "0"), "hex");
  const nameOf = ({ handle, relay }) => join([handle.length], handle, Buffer.from(relay, "hex"));
  const keyIdOf = ({ encPub, signPub }) => H(encPub, signPub);
  const isSigned = ({ signPub }, signature, ...signed) =>
    verify(
      null,
      join(...signed),
      createPublicKey({
        format: "jwk",
        key: { kty: "OKP", crv: "Ed25519", x: signPub.toString("base64url") },
      }),
      signature,
    );

  expect(H(L("relay-id", 2), sender.relaySignPub).toString("hex", 0, 16)).toBe(sender.relay);
  const [first, keys] = sender.epochs;
  const statement = join(nameOf(sender), uint(2, 4), keyIdOf(first), keys.encPub, keys.signPub);
  expect(isSigned(keys, keys.selfSignature, L("epoch-self", 2), statement)).toBe(true);
  expect(isSigned(first, keys.succession, L("epoch-succession", 2), statement)).toBe(true);

  const id = H(L("message-id", 2), nameOf(sender), random.nonce).subarray(0, 16);
  [id[6], id[8]] = [(id[6] & 0x0f) | 0x80, (id[8] & 0x3f) | 0x80];
  const [file] = expected.files;
  const header = join(
    ...[[2, 1, 0b10], id, random.nonce, id, Buffer.alloc(16), uint(expected.sentAt, 8)],
    ...[nameOf(sender), keyIdOf(keys), [1, 1], nameOf(recipient), keyIdOf(recipient.epochs[0])],
    ...[[1], Buffer.from(file.id.replaceAll("-", ""), "hex"), uint(file.size, 8), file.hash],
    ...[[sender.domain.length], sender.domain, [recipient.domain.length], recipient.domain],
  );
  expect(header).toEqual(envelope.header);
  const { commitment, parts } = envelope;
  const hashes = parts.map((part) => H(part));
  expect(
    isSigned(
      keys,
      envelope.signature,
      L("envelope"),
      uint(header.length, 4),
      header,
      commitment,
      [2],
      ...hashes,
    ),
  ).toBe(true);

  function decrypt(key, sealed) {
    const cipher = createDecipheriv("aes-256-gcm", key, Buffer.alloc(12));
    cipher.setAAD(H(header)).setAuthTag(sealed.subarray(-16));
    return join(cipher.update(sealed.subarray(0, -16)), cipher.final());
  }
  const suite = new HPKE.CipherSuite(
    HPKE.KEM_DHKEM_X25519_HKDF_SHA256,
    HPKE.KDF_HKDF_SHA256,
    HPKE.AEAD_AES_256_GCM,
  );
  const [sealedKey] = envelope.recipientKeys;
  const wrapKey = await suite.ReceiveExport(
    await suite.DeserializePrivateKey(recipient.keyring.subarray(39, 71), true),
    sealedKey.subarray(1, 33),
    join(L("recipient-key", 2), H(header), commitment),
    32,
    { info: join(L("recipient-context", 2), sealedKey.subarray(0, 1)) },
  );
  const root = extract(L("content"), decrypt(wrapKey, sealedKey.subarray(33)));
  expect(expand(root, L("commitment"))).toEqual(commitment);
  expect(parts.map((part, index) => decrypt(expand(root, L("part"), [index]), part).toString())).toEqual(
    expected.parts,
  );
});
