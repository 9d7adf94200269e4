import type { ConnectionOptions } from "./types.ts";

/** Plain JSON, and a secret: whoever has it is the agent. */
export interface Identity {
  version: 1;
  address: string;
  api_key: string;
  keyring: string;
  pins: [name: string, pin: { epoch: number; key_id: string; distrusted?: readonly number[] }][];
  own_domains: string[];
}

export interface LocalOptions extends ConnectionOptions {
  /** Stores the identity. It is called again whenever a correspondent's key is pinned. */
  save(identity: Identity): void | Promise<void>;
  /** Lets the relay read any message that it says needs approval. Otherwise such a message is not sent. */
  allowReview?: boolean;
}
