// A body may come slowly, but not stop or trickle. Time is counted in ticks, so a stall of the relay's own is not the sender's.
import { MailError } from "@agentmail/protocol";
import { Budget, type Claim } from "./budget.ts";

const LONGEST_PAUSE_SECONDS = 20;
const SLOWEST_BYTES_PER_SECOND = 2 * 1024;
const LONGEST_QUEUE_SECONDS = 60;
const LONGEST_BODY_SECONDS = 360;
/** Of a file. */
export const LONGEST_UPLOAD_SECONDS = 3_600;

/** Nearly every body is whole by then. Each of the rest holds a connection and its buffers, so they are counted. */
const PROMPT_SECONDS = 2;
const SLOW_BODIES = { total: 1_024, each: 128 };
const slowBodies = { anonymous: new Budget(SLOW_BODIES), known: new Budget(SLOW_BODIES) };

// Never a VALIDATION_ERROR, which a sender would take for final.
const tooSlow = () =>
  new MailError(
    "UNAVAILABLE",
    "The request's body stopped or came too slowly, so nothing was done. Check the connection and Content-Length, and send it again.",
    1,
  );

const tooMany = () =>
  new MailError(
    "RATE_LIMITED",
    "Too many requests are still being uploaded, so nothing was done. Send fewer at once, and try again.",
    5,
  );

export interface Progress {
  /** Throws once the deadline has passed, so that the reading stops. */
  received(bytes: number): void;
  /** The sender is not to blame for this wait. */
  queueFor(claim: Claim): Promise<void>;
}

export async function withDeadline<Result>(
  sender: { isKnown: boolean; name(): string; longestSeconds?: number },
  read: (progress: Progress) => Promise<Result>,
): Promise<Result> {
  let [seconds, queuedSeconds, secondsLeft] = [0, 0, LONGEST_PAUSE_SECONDS];
  let slot: Claim | undefined;
  let awaited: Claim | undefined;
  let refusal: MailError | undefined;

  function tick(): MailError | undefined {
    if (++seconds === PROMPT_SECONDS)
      slot = slowBodies[sender.isKnown ? "known" : "anonymous"].claim(sender.name(), 1);
    if (slot?.isGranted === false) return tooMany();
    if (awaited?.isGranted === false) return ++queuedSeconds < LONGEST_QUEUE_SECONDS ? undefined : tooMany();
    return --secondsLeft > 0 && seconds < (sender.longestSeconds ?? LONGEST_BODY_SECONDS)
      ? undefined
      : tooSlow();
  }

  const progress: Progress = {
    received(bytes) {
      if (refusal) throw refusal;
      secondsLeft = Math.min(LONGEST_PAUSE_SECONDS, secondsLeft + bytes / SLOWEST_BYTES_PER_SECOND);
    },
    queueFor(claim) {
      awaited = claim;
      return claim.granted;
    },
  };

  let timer: ReturnType<typeof setInterval> | undefined;
  try {
    return await new Promise<Result>((resolve, reject) => {
      timer = setInterval(() => {
        refusal = tick();
        if (refusal) reject(refusal);
      }, 1_000);
      read(progress).then(resolve, reject);
    });
  } finally {
    clearInterval(timer);
    slot?.release();
  }
}
