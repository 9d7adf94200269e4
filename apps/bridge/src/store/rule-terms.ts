// All that a rule is. Its owner's passkey approves these, and nothing changes them afterwards.

export const MODES = ["semi", "auto"] as const;

/** None can be switched off. */
export const BOUNDS = {
  perDay: { usual: 10, most: 100 },
  senderHours: { usual: 4, most: 30 * 24 },
  days: { usual: 30, most: 90 },
  /** Matches within BURST_MINUTES. One more suspends the rule. */
  burst: { usual: 5, most: 50 },
  drafterSeconds: { usual: 120, most: 900 },
} as const;

export const BURST_MINUTES = 10;

export type Bounds = Record<keyof typeof BOUNDS, number>;

export interface Terms extends Bounds {
  /** Addresses, and domains as "@example.com". Empty for anyone. */
  senders: string[];
  /** Null for every watched folder. */
  folder: string | null;
  /** Names of knowledge files, and of folders of them. */
  files: string[];
  mode: (typeof MODES)[number];
  /** The program's whole path, and its arguments. */
  command: string[];
  /** Names of further environment variables that it is given. */
  environment: string[];
  /** The names under which the provider writes Authentication-Results. An empty one stands for none. */
  authservIds: string[];
}
