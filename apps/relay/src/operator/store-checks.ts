// The doctor's checks that what was stored is still there, and that more can be.
import { CryptoError } from "@agentmail/crypto";
import { describeServer, examineStore, findKeyState, listServerKeyrings, probeWrites } from "@agentmail/db";
import { storageTroubleOf } from "@agentmail/mailbox";
import {
  type KeyHolding,
  requireKeys,
  unwrapStored,
  wantedKeyId,
} from "../identity/custody/encryption-keys.ts";
import { STORAGE_ADVICE } from "../platform/monitoring/storage-watch.ts";
import { type CheckedRelay, fail, ok, type Verdict, warn } from "./verdict.ts";

const SHOWN_PROBLEMS = 5;
const KEYRING_BATCH = 200;

export const DAMAGE_ADVICE =
  "Check the disk. Run agentmail backup to save what is left, and restore that or an earlier backup into a new database.";

export function summarise(problems: readonly string[]): string {
  const more = problems.length - SHOWN_PROBLEMS;
  return [...problems.slice(0, SHOWN_PROBLEMS), ...(more > 0 ? [`and ${more} more`] : [])].join("; ");
}

export async function checkDurability({ db, isEmbedded }: CheckedRelay): Promise<Verdict> {
  const { unsafeSettings, version } = await describeServer(db);
  const name = isEmbedded ? "The embedded database" : `Postgres ${version}`;
  if (unsafeSettings.length === 0) return ok(`${name} writes each commit to disk.`);
  return warn(
    `${name} has ${unsafeSettings.join(" and ")} off, so a crash or a power cut can lose acknowledged mail. Turn that on.`,
  );
}

export async function checkWrites({ db }: CheckedRelay): Promise<Verdict> {
  try {
    await probeWrites(db);
    return ok("The database takes writes, and has room for them.");
  } catch (error) {
    const trouble = storageTroubleOf(error);
    if (trouble) return fail(STORAGE_ADVICE[trouble]);
    throw error;
  }
}

async function findClosedKeyrings({ db, pause }: CheckedRelay, holding: KeyHolding): Promise<string[]> {
  const closed: string[] = [];
  for (let after: string | undefined = ""; after !== undefined; await pause?.()) {
    const keyrings = await listServerKeyrings(db, after, KEYRING_BATCH);
    for (const { handle, wrapped } of keyrings) {
      try {
        unwrapStored(holding, handle, wrapped);
      } catch (error) {
        if (!(error instanceof CryptoError)) throw error;
        closed.push(handle);
      }
    }
    after = keyrings[KEYRING_BATCH - 1]?.handle;
  }
  return closed;
}

export async function checkKeys(relay: CheckedRelay): Promise<Verdict> {
  const { db, primitives, encryptionKeys } = relay;
  const state = await findKeyState(db);
  if (!state) return warn("No relay has started on this database yet.");
  if (!encryptionKeys) return warn("Not checked, because ENCRYPTION_KEY is not set here.");
  const holding = { primitives, encryptionKeys };
  requireKeys(holding, state);
  const closed = await findClosedKeyrings(relay, holding);
  if (closed.length > 0)
    return fail(`The stored keys of these agents are damaged: ${summarise(closed)}. Restore a backup.`);
  if (state.current === wantedKeyId(holding) && state.retiring.length === 0)
    return ok("ENCRYPTION_KEY opens the stored keys.");
  return warn("The stored keys still need a previous key. Run agentmail rotate-kek.");
}

export async function checkStore({ db, pause, isEmbedded }: CheckedRelay): Promise<Verdict> {
  const { problems, unreadable } = await examineStore(db, pause);
  if (problems.length === 0)
    return ok(
      "Every row can be read, every message has its signed parts, and every counter equals its rows.",
    );
  const reindex =
    unreadable.size > 0 && !isEmbedded
      ? " If rows cannot be read, first try in SQL: reindex schema agentmail"
      : "";
  return fail(`The store is damaged: ${summarise(problems)}. ${DAMAGE_ADVICE}${reindex}`);
}
