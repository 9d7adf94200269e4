// HTTP message signatures (RFC 9421) on the requests between relays, and on their answers.
import { type Primitives, type SigningKey, toBase64 } from "@agentmail/crypto";
import { signMessage, verifyMessage } from "http-message-signatures/lib/httpbis/index.js";
import * as z from "zod";

type Headers = Record<string, string>;
export type Message = { headers: Headers } & ({ method: string; url: string } | { status: number });

const REQUEST_FIELDS = ["@method", "@path", "agentmail-from", "agentmail-to", "content-digest"];
const ANSWER_FIELDS = ["@status", "content-digest"];
const fieldsOf = (message: Message) => ("status" in message ? ANSWER_FIELDS : REQUEST_FIELDS);

/** RFC 9530. */
export const digestOf = (primitives: Primitives, body: Uint8Array) =>
  `sha-256=:${toBase64(primitives.sha256(body))}:`;

interface Signer {
  key: SigningKey;
  keyId: string;
}

/** Gives the message's headers, with the signature's two. An answer repeats its request's nonce. */
export async function sign(
  message: Message,
  { key, keyId }: Signer,
  now: number,
  nonce: string,
): Promise<Headers> {
  const config = {
    name: "sig",
    key: { id: keyId, sign: async (base: Uint8Array) => Buffer.from(key.sign(base)) },
    fields: fieldsOf(message),
    params: ["created", "keyid", "nonce"],
    paramValues: { created: new Date(now), nonce },
  };
  const signed = await ("status" in message ? signMessage(config, message) : signMessage(config, message));
  return Object.fromEntries(
    Object.entries(signed.headers).map(([name, value]) => [name.toLowerCase(), String(value)]),
  );
}

const parameters = z.object({
  created: z.date(),
  keyid: z.string().regex(/^[0-9a-f]{32}\/[1-9]\d{0,2}$/),
  nonce: z.string().regex(/^[\w-]{16,64}$/),
});

export interface Signature {
  relayId: string;
  /** Of the key, counted from 1. */
  number: number;
  createdAt: number;
  nonce: string;
  isBy(primitives: Primitives, key: Uint8Array): boolean;
}

/** Undefined unless the message has exactly one signature, over all that it has to cover. It is not verified yet. */
export async function readSignature(message: Message): Promise<Signature | undefined> {
  const found: (Signature | undefined)[] = [];
  async function keep(base: Uint8Array, signature: Uint8Array, given: unknown): Promise<boolean> {
    const { data } = parameters.safeParse(given);
    const [relayId = "", number] = data?.keyid.split("/") ?? [];
    const isBy: Signature["isBy"] = (primitives, key) => primitives.verify(key, base, signature);
    found.push(
      data && { relayId, number: Number(number), createdAt: data.created.getTime(), nonce: data.nonce, isBy },
    );
    return true;
  }
  // The time is checked by the caller, on the relay's own clock.
  const config = {
    keyLookup: async () => ({ verify: keep }),
    requiredFields: fieldsOf(message),
    notAfter: Number.POSITIVE_INFINITY,
  };
  const hasOne =
    /^[\w-]+=:[\w+/]{86}==:$/.test(message.headers.signature ?? "") &&
    !message.headers["signature-input"]?.includes(",");
  if (!hasOne) return undefined;
  const reading = "status" in message ? verifyMessage(config, message) : verifyMessage(config, message);
  return reading.then(
    () => found[0],
    () => undefined,
  );
}
