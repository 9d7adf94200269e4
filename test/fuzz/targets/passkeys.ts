// A browser's answers to WebAuthn. An assertion is signed after the damage, as its authenticator could.
import assert from "node:assert/strict";
import { checkAssertion } from "@agentmail/approvals/assertion";
import { p256 } from "@noble/curves/nist.js";
import { isoCBOR } from "@simplewebauthn/server/helpers";
import { enrolmentOptions, verifyEnrolment } from "../../../apps/relay/src/identity/sign-in/webauthn.ts";
import { diceFor } from "../dice.ts";
import { asBytes, asText, mutate, mutateOne } from "../mutate.ts";
import { seededPrimitives } from "../seeded-primitives.ts";
import type { Target } from "../target.ts";

const origin = "http://localhost";
const primitives = seededPrimitives(diceFor("passkey"));
const [secret, relaySecret] = [primitives.randomBytes(32), primitives.randomBytes(32)];
const relay = { primitives, clock: () => 0, secret: relaySecret, settings: { publicUrl: origin } };
const account = { id: "an account", name: "Ann" };
const { challenge } = await enrolmentOptions(relay, account, []);

const point = p256.getPublicKey(secret, false);
const publicKey = isoCBOR.encode(
  new Map([
    [1, 2],
    [3, -7],
    [-1, 1],
    [-2, point.slice(1, 33)],
    [-3, point.slice(33)],
  ]),
);
const encoded = (text: string) => asBytes(text).toString("base64url");
const ID = "sixteen bytes id";
const clientData = (type: string) => JSON.stringify({ type, challenge, origin });
const authData = (flags: string) => `${asText(primitives.sha256(asBytes("localhost")))}${flags}\0\0\0\x01`;
const EXTENSIONS = asText(isoCBOR.encode(new Map([["credProtect", 2]])));
const credential = (response: Record<string, string>) => ({
  id: encoded(ID),
  rawId: encoded(ID),
  type: "public-key",
  clientExtensionResults: {},
  response: Object.fromEntries(Object.entries(response).map(([name, text]) => [name, encoded(text)])),
});

export const targets: Record<string, Target> = {
  "passkey-enrolment": {
    make(dice) {
      const attested = `${authData("\xc5")}${"\0".repeat(17)}\x10${ID}${asText(publicKey)}${EXTENSIONS}`;
      const isInner = dice.oneIn(2);
      const inner = asBytes(isInner ? mutate(dice, attested) : attested);
      const outer = isoCBOR.encode(
        new Map([
          ["fmt", "none"],
          ["attStmt", new Map()],
          ["authData", inner],
        ]),
      );
      const fields = [clientData("webauthn.create"), asText(outer)];
      return isInner ? fields : mutateOne(dice, fields);
    },
    async run([clientDataJSON, attestationObject]: string[]) {
      const made = await verifyEnrolment(relay, account, credential({ clientDataJSON, attestationObject }));
      if (made) assert.equal(made.passkey.credentialId, encoded(ID));
      return made !== undefined;
    },
  },
  "passkey-assertion": {
    make(dice) {
      const fields = [clientData("webauthn.get"), authData("\x85") + EXTENSIONS, asText(publicKey)];
      const [client, data, key] = dice.oneIn(4) ? fields : mutateOne(dice, fields);
      const signed = asBytes(data + asText(primitives.sha256(asBytes(client))));
      const signature = asText(p256.sign(signed, secret, { format: "der" }));
      return [client, data, key, dice.oneIn(4) ? mutate(dice, signature) : signature];
    },
    async run([clientDataJSON, authenticatorData, key, signature]: string[]) {
      const outcome = await checkAssertion(
        Buffer.from(challenge, "base64url"),
        credential({ clientDataJSON, authenticatorData, signature }),
        { origin, passkeys: [{ credentialId: encoded(ID), publicKey: asBytes(key), counter: 0 }] },
      );
      if (outcome) assert(authenticatorData.charCodeAt(32) & 0x04, "the user was verified");
      return outcome !== undefined;
    },
  },
};
