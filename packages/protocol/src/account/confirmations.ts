// What a command asks the owner to confirm in the browser. It makes the secret itself, and only the hash travels.
import { fromHex } from "@agentmail/crypto";
import * as z from "zod";
import { label } from "./fields.ts";

const sha256 = z
  .string()
  .regex(/^[0-9a-f]{64}$/, "must be a SHA-256 hash in hexadecimal")
  .transform((hex) => fromHex(hex));

export const confirmAgentRequest = z.strictObject({
  handle: z.string(),
  hash: sha256,
  hint: z.string().regex(/^[0-9A-Za-z]{4}$/, "must be the key's last four characters"),
});

export const confirmBridgeRequest = z.strictObject({ name: label(60), hash: sha256 });
