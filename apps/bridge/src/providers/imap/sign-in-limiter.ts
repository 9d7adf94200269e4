import { isUnexpired } from "@agentmail/protocol";
import { ProviderError } from "../mail-provider.ts";
import type { Timing } from "./timing.ts";

/**
 * Lets one sign-in through at a time, and none for a while after a wrong password or throttling: providers lock an account that
 * keeps trying. Those who wait behind an attempt share its failure.
 */
export function signInLimiter(timing: Timing) {
  let underWay: Promise<unknown> | null = null;
  let refusal: { error: ProviderError; pause: number; until: number } | null = null;

  async function attempt<T>(signIn: () => Promise<T>): Promise<T> {
    try {
      const session = await signIn();
      refusal = null;
      return session;
    } catch (error) {
      if (error instanceof ProviderError && (error.fault === "sign_in" || error.fault === "busy")) {
        const pause = Math.min(
          refusal ? refusal.pause * 2 : timing.firstSignInPause,
          timing.longestSignInPause,
        );
        refusal = { error, pause, until: Date.now() + pause };
      }
      throw error;
    }
  }

  return async <T>(signIn: () => Promise<T>): Promise<T> => {
    while (underWay) await underWay;
    if (refusal && isUnexpired(refusal.until, Date.now(), refusal.pause)) throw refusal.error;
    const result = attempt(signIn).finally(() => {
      underWay = null;
    });
    underWay = result;
    return result;
  };
}
