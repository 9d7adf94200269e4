// A call to a bridge, its result and a held action each travel as JSON in an envelope's body, to one recipient.

import {
  type Addressee,
  BODY_PART,
  CryptoError,
  type Envelope,
  type EnvelopeKind,
  fromUtf8,
  type Keyring,
  type Name,
  type PartOpener,
  type Primitives,
  sealEnvelope,
  toUtf8,
} from "@agentmail/crypto";
import { handedFiles } from "@agentmail/protocol";
import * as z from "zod";

export const liveCall = z.object({ tool: z.string(), args: z.unknown(), uploads: handedFiles.optional() });

interface Parcel {
  kind: EnvelopeKind;
  from: Name & { keyring: Keyring };
  to: Omit<Addressee, "relay">;
  sentAt: number;
  /** The call that a result answers. */
  answers?: string;
}

export function sealJson(
  primitives: Primitives,
  { kind, from, to, sentAt, answers }: Parcel,
  value: unknown,
) {
  return sealEnvelope(primitives, {
    kind,
    sender: { handle: from.handle, relay: from.relay, identity: from.keyring.current },
    recipients: [{ ...to, relay: from.relay }],
    threadId: answers ?? null,
    parentId: answers ?? null,
    sentAt,
    parts: [new Uint8Array(), toUtf8(JSON.stringify(value))],
  });
}

export function openJson<Value>({ parts }: Envelope, openPart: PartOpener, schema: z.ZodType<Value>): Value {
  const plaintext = openPart(BODY_PART, parts[BODY_PART] ?? new Uint8Array());
  try {
    return schema.parse(JSON.parse(fromUtf8(plaintext)));
  } catch {
    // The parser's own message would quote the plaintext.
    throw new CryptoError("MALFORMED", "the body is not well formed");
  }
}
