// The frame of a wrapped keyring or secret: version, method, the method's parameters, nonce, ciphertext.
import { concat, label, toUtf8 } from "./bytes.ts";
import { ByteReader } from "./encoding.ts";
import { CryptoError } from "./errors.ts";
import { NONCE_BYTES, type Primitives } from "./primitives.ts";

const WRAP_VERSION = 1;
const WRAP_LABEL = label("wrapped-keyring");

export interface WrapMethod {
  code: number;
  parameterBytes: number;
}

export interface WrapFrame {
  method: WrapMethod;
  parameters: Uint8Array;
  nonce: Uint8Array;
  ciphertext: Uint8Array;
}

const preamble = (method: WrapMethod, parameters: Uint8Array) =>
  concat(Uint8Array.of(WRAP_VERSION, method.code), parameters);

// With the handle bound in, one agent's wrapped keys are useless in another agent's row.
const associatedData = (method: WrapMethod, parameters: Uint8Array, handle: string) =>
  concat(WRAP_LABEL, preamble(method, parameters), toUtf8(handle));

export function writeFrame(
  primitives: Primitives,
  { method, parameters }: Pick<WrapFrame, "method" | "parameters">,
  key: Uint8Array,
  handle: string,
  plaintext: Uint8Array,
): Uint8Array {
  const nonce = primitives.randomBytes(NONCE_BYTES);
  const associated = associatedData(method, parameters, handle);
  return concat(preamble(method, parameters), nonce, primitives.encrypt(key, nonce, associated, plaintext));
}

export function readFrame(method: WrapMethod, wrapped: Uint8Array): WrapFrame {
  const reader = new ByteReader(wrapped);
  reader.version([WRAP_VERSION], "wrapped keyring");
  const code = reader.uint(1);
  if (code !== method.code) {
    throw new CryptoError("MALFORMED", `expected wrapping method ${method.code}, got ${code}`);
  }
  return {
    method,
    parameters: reader.bytes(method.parameterBytes),
    nonce: reader.bytes(NONCE_BYTES),
    ciphertext: reader.rest(),
  };
}

/** Null when the key or the handle is not the one that the frame was written with. */
export function openFrame(
  primitives: Primitives,
  frame: WrapFrame,
  key: Uint8Array,
  handle: string,
): Uint8Array | null {
  const associated = associatedData(frame.method, frame.parameters, handle);
  return primitives.decrypt(key, frame.nonce, associated, frame.ciphertext);
}
