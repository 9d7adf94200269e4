import { DAY, HOUR, LIMITS, MINUTE, unexpired } from "@agentmail/protocol";

/** How long each stored credential lasts. */
export const LIFE_MS = {
  session: 30 * DAY,
  link: 15 * MINUTE,
  invitation: 7 * DAY,
  pairing: LIMITS.pairingMinutes * MINUTE,
  oauthCode: 5 * MINUTE,
  accessToken: HOUR,
  /** From its last use. */
  refreshToken: 90 * DAY,
} as const;

/** The expiry times of those that work now. */
export const valid = (kind: keyof typeof LIFE_MS, now: number) => unexpired(now, LIFE_MS[kind]);
