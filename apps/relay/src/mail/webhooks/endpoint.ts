import { toBase64 } from "@agentmail/crypto";
import { sealedJson } from "../../identity/custody/sealed-json.ts";

export interface Endpoint {
  url: string;
  secret: string;
}

export const secretFrom = (seed: Uint8Array) => `whsec_${toBase64(seed)}`;

export const { seal: sealEndpoint, open: openEndpoint } = sealedJson<Endpoint>("webhook");
