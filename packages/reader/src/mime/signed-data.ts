// The message inside S/MIME's opaque signature (RFC 5652, section 5). The signature itself is not checked.
import { orElse } from "@agentmail/protocol";
import { type AsnType, Constructed, fromBER, ObjectIdentifier, OctetString } from "asn1js";

const SIGNED_DATA = "1.2.840.113549.1.7.2";

const childrenOf = (node: AsnType | undefined) => (node instanceof Constructed ? node.valueBlock.value : []);

export function signedContentOf(content: Uint8Array): Uint8Array | undefined {
  const [type, signedData] = childrenOf(orElse(() => fromBER(content).result, undefined));
  if (!(type instanceof ObjectIdentifier) || type.getValue() !== SIGNED_DATA) return undefined;
  const [, , encapsulated] = childrenOf(childrenOf(signedData)[0]);
  const [text] = childrenOf(childrenOf(encapsulated)[1]);
  return text instanceof OctetString ? new Uint8Array(text.getValue()) : undefined;
}
