import type { PasskeyCheck } from "@agentmail/protocol";
import { passkeyCheck } from "./request.ts";
import { createStore } from "./store.ts";

const RECOVERY = "recovery";

export function inStorage<Result>(use: (storage: Storage) => Result): Result | undefined {
  try {
    return use(sessionStorage);
  } catch {
    // Storage is blocked, so a recovery or a sign-up has to be finished without a reload.
    return undefined;
  }
}

const recovering = createStore(false);

/** Whether the proof in hand is a recovery's, and not a passkey's. */
export const useIsRecovering = recovering.use;

/** A check's proof stays in memory. A recovery's outlasts a reload, because its code is spent. */
export function keepProof({ passkey_check, recovery }: PasskeyCheck): void {
  passkeyCheck.proof = passkey_check ?? recovery ?? "";
  recovering.set(Boolean(recovery));
  inStorage((storage) => (recovery ? storage.setItem(RECOVERY, recovery) : storage.removeItem(RECOVERY)));
}

keepProof({ recovery: inStorage((storage) => storage.getItem(RECOVERY)) ?? undefined });
