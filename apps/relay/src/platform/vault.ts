import type { Keyring } from "@agentmail/crypto";
import { type Clock, isUnexpired } from "@agentmail/protocol";

export interface VaultEntry {
  keyring: Keyring;
  locksAt: number;
}

/** An agent, as of one request. What was kept under another generation is locked. */
export interface VaultSlot {
  handle: string;
  lockGeneration: number;
}

/** Holds unlocked keyrings until they have been idle for a while. */
export interface Vault {
  keep(slot: VaultSlot, keyring: Keyring): Promise<VaultEntry>;
  /** Looking is not use: it renews nothing. */
  peek(slot: VaultSlot): Promise<VaultEntry | undefined>;
  use(slot: VaultSlot): Promise<Keyring | undefined>;
  forget(handle: string): Promise<void>;
  /** Lets go of the keyrings whose time is up, which `peek` already hides. */
  sweep(): Promise<void>;
}

export class MemoryVault implements Vault {
  private readonly entries = new Map<string, VaultEntry & VaultSlot>();
  private readonly idleMs: number;
  private readonly clock: Clock;

  constructor(idleMs: number, clock: Clock) {
    this.idleMs = idleMs;
    this.clock = clock;
  }

  private isUnlocked({ locksAt }: VaultEntry): boolean {
    return isUnexpired(locksAt, this.clock(), this.idleMs);
  }

  async keep({ handle, lockGeneration }: VaultSlot, keyring: Keyring): Promise<VaultEntry> {
    const entry = { handle, lockGeneration, keyring, locksAt: this.clock() + this.idleMs };
    this.entries.set(handle, entry);
    return entry;
  }

  async peek({ handle, lockGeneration }: VaultSlot): Promise<VaultEntry | undefined> {
    const entry = this.entries.get(handle);
    return entry?.lockGeneration === lockGeneration && this.isUnlocked(entry) ? entry : undefined;
  }

  async use(slot: VaultSlot): Promise<Keyring | undefined> {
    const entry = await this.peek(slot);
    if (entry) entry.locksAt = this.clock() + this.idleMs;
    return entry?.keyring;
  }

  async forget(handle: string): Promise<void> {
    this.entries.delete(handle);
  }

  async sweep(): Promise<void> {
    for (const [handle, entry] of this.entries) {
      if (!this.isUnlocked(entry)) this.entries.delete(handle);
    }
  }
}
