// The vectors of docs/internals/federation.md, checked by that page's steps with node:crypto, and against our code.
import { createHash, createPublicKey, verify } from "node:crypto";
import { publishRelayKeys, verifyRelayKeys } from "@agentmail/crypto";
import { nodePrimitives as primitives } from "@agentmail/crypto/node";
import { discoveryDocument, FEDERATION_WIRE } from "@agentmail/protocol";
import { expect, it } from "vitest";
import vectors from "../../../../../docs/internals/federation-vectors.json";
import { readSignature, sign } from "./signatures.ts";

const { document, request, answer, created, nonce } = vectors;
const bytes = (base64) => Buffer.from(base64, "base64");
const sha256 = (...pieces) =>
  createHash("sha256")
    .update(Buffer.concat(pieces.map((piece) => Buffer.from(piece))))
    .digest();
const isSigned = (key, signature, ...pieces) =>
  verify(
    null,
    Buffer.concat(pieces.map((piece) => Buffer.from(piece))),
    createPublicKey({
      format: "jwk",
      key: { kty: "OKP", crv: "Ed25519", x: bytes(key).toString("base64url") },
    }),
    bytes(signature),
  );

it("hold by the page alone", () => {
  const [first, second] = document.keys;
  const id = sha256("agentmail/v2/relay-id\0", bytes(first.key)).subarray(0, 16);
  expect(id.toString("hex")).toBe(vectors.sender.relay_id);
  expect(
    isSigned(
      first.key,
      second.succession,
      "agentmail/v2/relay-succession\0",
      id,
      [0, 0, 0, 2],
      bytes(second.key),
    ),
  ).toBe(true);

  for (const [{ headers, body, signature_base }, key, lines] of [
    [
      request,
      second.key,
      [
        '"@method": POST',
        `"@path": ${request.path}`,
        '"agentmail-from": acme.example',
        `"agentmail-to": ${vectors.receiver.relay_id}`,
      ],
    ],
    [answer, vectors.receiver.key, ['"@status": 200']],
  ]) {
    const digest = `sha-256=:${sha256(body).toString("base64")}:`;
    const base = [
      ...lines,
      `"content-digest": ${digest}`,
      `"@signature-params": ${headers["signature-input"].slice("sig=".length)}`,
    ].join("\n");
    expect([base, headers["content-digest"]]).toEqual([signature_base, digest]);
    expect(isSigned(key, headers.signature.slice("sig=:".length, -1), base)).toBe(true);
  }
});

it("are what this relay writes and reads", async () => {
  const [sender, receiver] = [vectors.sender, vectors.receiver].map(({ seeds }) =>
    seeds.map((seed) => primitives.signingKey(Buffer.from(seed, "hex"))),
  );
  const { keys } = discoveryDocument.parse(document);
  expect(verifyRelayKeys(primitives, keys)).toBe(vectors.sender.relay_id);
  expect(Buffer.from(publishRelayKeys(vectors.sender.relay_id, sender)[1].succession)).toEqual(
    Buffer.from(keys[1].succession),
  );

  for (const [{ headers }, start, key, keyId] of [
    [
      request,
      { method: "POST", url: `https://globex.example${request.path}` },
      sender[1],
      `${vectors.sender.relay_id}/2`,
    ],
    [answer, { status: 200 }, receiver[0], `${vectors.receiver.relay_id}/1`],
  ]) {
    const { signature: _, "signature-input": __, ...unsigned } = headers;
    expect(await sign({ ...start, headers: unsigned }, { key, keyId }, created * 1000, nonce)).toEqual(
      headers,
    );
    expect((await readSignature({ ...start, headers })).isBy(primitives, key.publicKey)).toBe(true);
  }
  expect(FEDERATION_WIRE.deliver.request.parse(JSON.parse(request.body)).items).toHaveLength(1);
  expect(FEDERATION_WIRE.deliver.reply.parse(JSON.parse(answer.body)).results).toEqual([{ status: "ok" }]);
});
