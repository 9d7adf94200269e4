import { type Clock, isUnexpired, MailError, MINUTE, secondsUntil } from "@agentmail/protocol";

/** Counts each caller's calls on this instance, in minutes that start with a call. */
export class CallLimit {
  /** Oldest first, because a new window is always added at the end. */
  private readonly windows = new Map<string, { endsAt: number; calls: number }>();
  private readonly callsPerMinute: number;
  private readonly clock: Clock;

  constructor(callsPerMinute: number, clock: Clock) {
    this.callsPerMinute = callsPerMinute;
    this.clock = clock;
  }

  /** Counts a call, and returns its refusal if it is over the limit. */
  count(caller: string): MailError | null {
    if (this.callsPerMinute === 0) return null;
    const now = this.clock();
    for (const [owner, { endsAt }] of this.windows) {
      if (isUnexpired(endsAt, now, MINUTE)) break;
      this.windows.delete(owner);
    }
    const window = this.windows.get(caller) ?? { endsAt: now + MINUTE, calls: 0 };
    this.windows.set(caller, window);
    if (++window.calls <= this.callsPerMinute) return null;
    return new MailError(
      "RATE_LIMITED",
      {
        agent: `You made more than ${this.callsPerMinute} calls in a minute. Wait, and poll less often.`,
        person: `This account made more than ${this.callsPerMinute} requests in a minute. Wait a minute, and try again.`,
      },
      secondsUntil(window.endsAt, now),
    );
  }
}
