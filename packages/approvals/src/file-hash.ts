import { toHex } from "@agentmail/crypto";
import { sha256 } from "@noble/hashes/sha2.js";

/** As sha256sum prints it. */
export const fileHash = (content: Uint8Array) => toHex(sha256(content));
