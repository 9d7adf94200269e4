// What a caller is told of a fault.
import { faultCode, type Log, MailError } from "@agentmail/protocol";

export type StorageTrouble = "disk_full" | "read_only";

/** Postgres's codes, and the system's. */
const REFUSED_WRITES: Record<string, { trouble: StorageTrouble; cause: string }> = {
  "53100": { trouble: "disk_full", cause: "The disk of the relay's database is full" },
  "25006": {
    trouble: "read_only",
    cause: "The relay's database is read-only, as hosts make it when its disk is full or over quota",
  },
  // With a local agent, it may be that agent's machine and not the relay's.
  ENOSPC: { trouble: "disk_full", cause: "The disk is full where this call ran" },
};

/** Postgres's codes for corrupt data and a corrupt index. */
export const isDamage = (error: unknown) => ["XX001", "XX002"].includes(faultCode(error));

export const storageTroubleOf = (error: unknown) => REFUSED_WRITES[faultCode(error)]?.trouble;

/** For `catch`, on a chore that can wait while the database takes no writes. */
export function unlessWriteRefused<Fallback>(log: Log, chore: string, fallback: Fallback) {
  return (error: unknown): Fallback => {
    if (!storageTroubleOf(error)) throw error;
    log.fault(`${chore}.failed`, error);
    return fallback;
  };
}

/** A fault's own text may hold a query's parameters, so the caller gets none of it. */
export function toMailError(
  error: unknown,
  reportFault: (error: unknown) => void,
  advice = "Try again shortly.",
): MailError {
  if (error instanceof MailError) return error;
  reportFault(error);
  const refused = REFUSED_WRITES[faultCode(error)];
  if (refused) {
    return new MailError(
      "UNAVAILABLE",
      `${refused.cause}, so the call could not finish. Tell whoever runs it to free some space. ${advice}`,
      60,
    );
  }
  if (isDamage(error)) {
    return new MailError(
      "UNAVAILABLE",
      "A part of the relay's database that this call needs is damaged, and trying again will not help. Tell whoever runs the relay to run agentmail doctor.",
    );
  }
  return new MailError(
    "UNAVAILABLE",
    `The relay could not finish the call; its log has the cause. ${advice}`,
    5,
  );
}

/** Waits for a write that mail can be shown without, such as marking it read. Returns whether it was done. */
export async function isStored(write: Promise<unknown>, reportFault: (error: unknown) => void) {
  try {
    await write;
    return true;
  } catch (error) {
    if (toMailError(error, reportFault).code !== "UNAVAILABLE") throw error;
    return false;
  }
}
