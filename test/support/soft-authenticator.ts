// A passkey in software, for the answers that no real authenticator would give.
import {
  createHash,
  createPrivateKey,
  generateKeyPairSync,
  type JsonWebKey,
  randomBytes,
  sign,
} from "node:crypto";
import { isoCBOR } from "@simplewebauthn/server/helpers";

const [PRESENT, VERIFIED, HAS_CREDENTIAL] = [0x01, 0x04, 0x40];

const sha256 = (data: string | Uint8Array) => createHash("sha256").update(data).digest();
const text = (bytes: Uint8Array) => Buffer.from(bytes).toString("base64url");

export interface Faults {
  origin?: string;
  verified?: boolean;
  counter?: number;
}

type Cbor = Parameters<typeof isoCBOR.encode>[0];

export interface SavedPasskey {
  id: string;
  key: JsonWebKey;
  uses: number;
}

export function softAuthenticator(ownOrigin: string, saved?: SavedPasskey) {
  const privateKey = saved
    ? createPrivateKey({ key: saved.key, format: "jwk" })
    : generateKeyPairSync("ec", { namedCurve: "P-256" }).privateKey;
  const id = saved ? Buffer.from(saved.id, "base64url") : randomBytes(16);
  let uses = saved?.uses ?? 0;

  function answer(
    type: string,
    challenge: string,
    flags: number,
    { origin = ownOrigin, verified = true, counter = ++uses }: Faults,
  ) {
    const count = Buffer.alloc(4);
    count.writeUInt32BE(counter);
    const allFlags = Buffer.of(flags | PRESENT | (verified ? VERIFIED : 0));
    return {
      clientData: Buffer.from(JSON.stringify({ type, challenge, origin })),
      authData: Buffer.concat([sha256(new URL(ownOrigin).hostname), allFlags, count]),
    };
  }
  const credential = (response: Record<string, string>) => ({
    id: text(id),
    rawId: text(id),
    type: "public-key",
    clientExtensionResults: {},
    response,
  });

  return {
    save: (): SavedPasskey => ({ id: text(id), key: privateKey.export({ format: "jwk" }), uses }),
    create(
      { challenge }: { challenge: string },
      {
        format = "none",
        statement = new Map(),
        ...faults
      }: Faults & { format?: string; statement?: Map<string, Cbor> } = {},
    ) {
      const { clientData, authData } = answer("webauthn.create", challenge, HAS_CREDENTIAL, faults);
      const { x = "", y = "" } = privateKey.export({ format: "jwk" });
      const cose = new Map<number, Cbor>([
        [1, 2],
        [3, -7],
        [-1, 1],
        [-2, Buffer.from(x, "base64url")],
        [-3, Buffer.from(y, "base64url")],
      ]);
      const attested = Buffer.concat([
        authData,
        Buffer.alloc(16),
        Buffer.of(0, id.length),
        id,
        isoCBOR.encode(cose),
      ]);
      const attestation = isoCBOR.encode(
        new Map<string, Cbor>([
          ["fmt", format],
          ["attStmt", statement],
          ["authData", attested],
        ]),
      );
      return credential({ clientDataJSON: text(clientData), attestationObject: text(attestation) });
    },
    get({ challenge }: { challenge: string }, faults: Faults = {}) {
      const { clientData, authData } = answer("webauthn.get", challenge, 0, faults);
      const signature = sign("sha256", Buffer.concat([authData, sha256(clientData)]), privateKey);
      return credential({
        clientDataJSON: text(clientData),
        authenticatorData: text(authData),
        signature: text(signature),
      });
    },
  };
}
