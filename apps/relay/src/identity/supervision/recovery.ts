// The operator's way to give a supervised account a new passkey: slow, announced, and open to cancelling.
import { type Account, lockAccount, setRecovery } from "@agentmail/db";
import {
  DAY,
  formatTime,
  HOUR,
  isAhead,
  LIMITS,
  MailError,
  type RecoveryResponse,
} from "@agentmail/protocol";
import { author, type Relay } from "../../platform/relay.ts";
import { existingAccount } from "../named-account.ts";
import { notifyOwner } from "../push/notify.ts";
import { issueLoginLink } from "../sign-in/login-links.ts";
import { isSupervised } from "./supervised.ts";

/** A request that nobody finished must not stay open for good. */
const OPEN_MS = 7 * DAY;

/** From when it can be finished, unless there is none or it has lapsed. */
export const pendingRecovery = ({ recoveryAt }: Account, now: number) =>
  recoveryAt !== null && now < recoveryAt + OPEN_MS ? recoveryAt : null;

export const isRecoverable = (account: Account, now: number) =>
  (pendingRecovery(account, now) ?? Number.POSITIVE_INFINITY) <= now;

/** Starts the wait, or says how far it is. Once it is over, it gives the link. */
export async function recover(relay: Relay, name?: string): Promise<RecoveryResponse> {
  const by = author(relay, "admin");
  const { id, readyAt, isNew } = await relay.db.transaction(async (tx) => {
    const accountId = await existingAccount(tx, by, name);
    const account = accountId && (await lockAccount(tx, accountId));
    if (!account || !(await isSupervised(tx, account.id))) {
      throw new MailError(
        "VALIDATION_ERROR",
        "No supervised account has that name. Any other adds a passkey at once, after agentmail login-link.",
      );
    }
    const earlier = pendingRecovery(account, by.now);
    const afresh = by.now + LIMITS.recoveryHours * HOUR;
    // One that began while the clock was ahead would hold up every other.
    if (earlier !== null && !isAhead(earlier, afresh))
      return { id: account.id, readyAt: earlier, isNew: false };
    await setRecovery(tx, by, account.id, { recoveryAt: afresh, action: "start" });
    return { id: account.id, readyAt: afresh, isNew: true };
  });
  if (isNew) await notifyOwner(relay, id, "recovery");
  const link = readyAt <= by.now ? await issueLoginLink(relay, "admin", id) : null;
  return { ready_at: formatTime(readyAt), url: link?.url ?? null };
}
