import { MINUTE } from "@agentmail/protocol";

const SECOND = 1000;

/** Every wait of the provider, in milliseconds. */
export const TIMING = {
  /** To connect, and again to be greeted. */
  connect: 15 * SECOND,
  /** For the next byte of an answer. A search of a large folder is silent for long. */
  silence: 45 * SECOND,
  /** For a whole command or a whole send, however steadily it trickles. */
  command: 10 * MINUTE,
  /** A connection that has rested this long must answer a NOOP within `probe` before it is used. */
  restBeforeProbe: 15 * SECOND,
  probe: 5 * SECOND,
  restBeforeClose: 3 * MINUTE,
  /** For a free connection. */
  queue: 2 * MINUTE,
  /** After "too many connections", until another is tried. */
  crowded: 2 * MINUTE,
  /** After watchers gave up their connections, until the server has noticed. */
  makingRoom: SECOND,
  /** After a wrong password. It doubles each time. */
  firstSignInPause: MINUTE,
  longestSignInPause: 60 * MINUTE,
  /** Far below the 29 minutes of RFC 2177: routers forget quiet connections, and renewal finds that out. */
  renewIdle: 2 * MINUTE,
  poll: 15 * SECOND,
  firstReconnect: SECOND / 2,
  longestReconnect: MINUTE,
  /** For an SMTP reply. Servers scan a message before they take it. */
  smtpSilence: 2 * MINUTE,
  /** The pauses between looks for the copy that a provider files in Sent, before the bridge files one. */
  awaitOwnCopy: [250, 500, SECOND, 2 * SECOND, 4 * SECOND, 8 * SECOND],
  /** The pauses between looks for such a copy afterwards. */
  awaitLateCopy: [5 * SECOND, 25 * SECOND, 90 * SECOND, 8 * MINUTE],
};

export type Timing = typeof TIMING;
