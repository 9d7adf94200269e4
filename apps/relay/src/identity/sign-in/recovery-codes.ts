import { type Author, type Database, findRecoveryCodeAccount, replaceRecoveryCodes } from "@agentmail/db";
import type { Relay } from "../../platform/relay.ts";
import { codeFrom, hashCode } from "./typed-codes.ts";

const CODES = 8;

const codesFrom = ({ primitives }: Relay, seed: Uint8Array) =>
  Array.from({ length: CODES }, (_, at) => codeFrom(primitives.hmacSha256(seed, Uint8Array.of(at))));

/** The codes of this seed, if they are the ones in force. */
export async function findRecoveryCodes(relay: Relay, db: Database, seed: Uint8Array) {
  const codes = codesFrom(relay, seed);
  for (const code of codes) if (await findRecoveryCodeAccount(db, hashCode(relay, code))) return codes;
  return undefined;
}

/** Call it with the account locked. The earlier codes stop working. */
export async function issueRecoveryCodes(
  relay: Relay,
  tx: Database,
  by: Author,
  accountId: string,
  seed: Uint8Array,
) {
  const codes = codesFrom(relay, seed);
  const hashes = codes.map((code) => hashCode(relay, code));
  await replaceRecoveryCodes(tx, by, accountId, hashes);
  return codes;
}
