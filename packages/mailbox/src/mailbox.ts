import type { Keyring, Pin, Primitives } from "@agentmail/crypto";
import {
  type Clock,
  type Custody,
  type Domains,
  MailError,
  type PostOffice,
  type Scope,
  UNLOCK_BUTTON,
} from "@agentmail/protocol";

interface KeychainStatus {
  locked: boolean;
  /** Null while locked, and where keys never lock. */
  autoLockAt: number | null;
}

/** An agent's keyring, wherever its custody keeps it. */
export interface Keychain {
  readonly custody: Custody;
  /** The keys are somewhere else, so nothing is opened or sealed here. */
  readonly isAbsent?: true;
  /** Null while locked. Counts as use, and so puts off the lock. */
  use(): Promise<Keyring | null>;
  /** The same, without putting it off. */
  peek(): Promise<Keyring | null>;
  status(): Promise<KeychainStatus>;
  unlock(passphrase: string): Promise<KeychainStatus>;
}

/** The keys that an agent holds its correspondents to. They live wherever its keyring does. */
export interface Pins {
  fetch(handles: readonly string[]): Promise<Map<string, Pin>>;
  /** Does nothing if the pin is no longer `from`. */
  move(handle: string, from: Pin | undefined, to: Pin): Promise<void>;
}

/** The handles that each of these names stands for, or with no names every alias. A name that is none is left out. */
export type Aliases = (names?: readonly string[]) => Promise<Map<string, readonly string[]>>;

export type LinkPurpose =
  { upload: { id: string; name: string; contentType?: string } } | { download: { id: string; name: string } };

/** All that the tools run on, for one agent. */
export interface Mailbox {
  handle: string;
  /** Its id. */
  relay: string;
  domains: Domains;
  postOffice: PostOffice;
  keychain: Keychain;
  pins: Pins;
  aliases: Aliases;
  primitives: Primitives;
  clock: Clock;
  /** Throws unless whoever holds this key may read a message that waits for approval. */
  checkReviewKey?(reviewKey: Uint8Array): Promise<void>;
  /** Only on the relay, and for an API key: a link carries plaintext. */
  links?(purpose: LinkPurpose): Promise<{ url: string; expiresAt: number }>;
  /** Of the caller's key. Reading with a read-only one leaves mail unread. Default: full. */
  scope?: Scope;
  /** Of a local agent: what the command's --profile takes. */
  profile?: string;
  /** Of a large file, for each call to the post office. Default: as many as fit a request. */
  chunksAtOnce?: number;
  /** Called between the slices of a long job, where other callers share the thread. */
  pause?(): Promise<void>;
  /** Takes faults that the caller can do nothing about. */
  reportFault(error: unknown): void;
}

export async function requireKeyring(mailbox: Mailbox): Promise<Keyring> {
  const keyring = await mailbox.keychain.use();
  if (keyring) return keyring;
  if (mailbox.keychain.custody === "local") {
    throw new MailError("KEYCHAIN_LOCKED", {
      agent:
        "Your keys are locked under a passphrase. Ask your user for it, call unlock_keychain, and try again.",
      person: "This agent's keys are on its own machine, so its mail can be opened and written only there.",
    });
  }
  throw new MailError("KEYCHAIN_LOCKED", {
    agent: `Your keys are locked under a passphrase. Ask your user to press ${UNLOCK_BUTTON}, or to give you the passphrase for unlock_keychain. Then try again.`,
    person: "This agent's mail is closed. Enter its passphrase to open it.",
  });
}
