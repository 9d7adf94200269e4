import { type Author, type Database, replaceRecoveryCodes } from "@agentmail/db";
import type { Relay } from "../relay.ts";
import { hashCode, newCode } from "./typed-codes.ts";

const CODES = 8;

/** Call it with the account locked. The earlier codes stop working. */
export async function issueRecoveryCodes(relay: Relay, tx: Database, by: Author, accountId: string) {
  const codes = Array.from({ length: CODES }, () => newCode(relay));
  const hashes = codes.map((code) => hashCode(relay, code));
  await replaceRecoveryCodes(tx, by, accountId, hashes);
  return codes;
}
