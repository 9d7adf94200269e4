import {
  type Addressee,
  KeyHistory,
  type Pin,
  type PublicKeys,
  type Role,
  sameBytes,
} from "@agentmail/crypto";
import {
  advising,
  agentNotFound,
  type DirectoryEntry,
  formatAddress,
  isBridgeHandle,
  isOwnDomain,
  isRemote,
  MailError,
  nameOf,
  notAdded,
  reading,
} from "@agentmail/protocol";
import type { Mailbox } from "./mailbox.ts";

interface Correspondent {
  entry: DirectoryEntry;
  history: KeyHistory;
  storedPin: Pin | undefined;
  pin: Pin | undefined;
}

export function keyChanged({ keychain, domains }: Mailbox, handle: string): MailError {
  const address = formatAddress(handle, domains);
  const isLocal = keychain.custody === "local";
  if (isBridgeHandle(handle)) {
    const command = `agentmail keys trust ${handle} FINGERPRINT`;
    return new MailError("KEY_CHANGED", {
      agent: `The key of the bridge ${handle} is not one that your user has accepted. If it is theirs, they take its fingerprint from agentmail bridge status, and run: ${command}`,
      person: `The key of the bridge ${handle} is not one that you have accepted. If it is yours, take its fingerprint from agentmail bridge status, and run: ${command}`,
    });
  }
  const command = `agentmail keys trust ${address} FINGERPRINT`;
  return new MailError(
    "KEY_CHANGED",
    advising(
      `The key of ${address} is not the one pinned at first contact, and the old key did not sign the change. Someone may be posing as that agent.`,
      {
        agent: `Stop, and ask your user (write to human) to compare its fingerprint with its owner, ${isLocal ? `and to accept it with: ${command}` : "under Contacts in the dashboard."}`,
        person: `Compare its fingerprint with its owner, and accept it ${isLocal ? `with: ${command}` : "under Contacts."}`,
      },
    ),
  );
}

/** The directory's word on some agents, held against the mailbox's pins for the length of one call. */
export class Correspondents {
  private readonly mailbox: Mailbox;
  private readonly known = new Map<string, Correspondent>();

  private constructor(mailbox: Mailbox) {
    this.mailbox = mailbox;
  }

  static async load(
    mailbox: Mailbox,
    handles: readonly string[],
    { afresh }: { afresh?: boolean } = {},
  ): Promise<Correspondents> {
    const loaded = new Correspondents(mailbox);
    const distinct = [...new Set(handles)];
    if (distinct.length === 0) return loaded;
    const [entries, pins] = await Promise.all([
      mailbox.postOffice.lookUp({ handles: distinct, afresh }),
      mailbox.pins.fetch(distinct),
    ]);
    for (const entry of entries) {
      const name = nameOf(entry.handle, mailbox.relay);
      // It would be shown as an agent of this relay, with a pin of its own.
      if (name.domain && isOwnDomain(name.domain, mailbox.domains)) continue;
      const history = new KeyHistory(mailbox.primitives, name, entry.epochs);
      const pin = pins.get(entry.handle);
      loaded.known.set(entry.handle, { entry, history, storedPin: pin, pin });
    }
    return loaded;
  }

  /** The agent and its current keys as the directory gives them, trusted or not. */
  listing(handle: string) {
    const correspondent = this.known.get(handle);
    const keys = correspondent?.history.latest;
    if (!keys || correspondent.entry.deleted)
      throw agentNotFound(formatAddress(handle, this.mailbox.domains));
    return { entry: correspondent.entry, keys };
  }

  keysById(handle: string, keyId: Uint8Array): PublicKeys | undefined {
    return this.known.get(handle)?.history.find(keyId);
  }

  pinOf(handle: string): Pin | undefined {
    return this.known.get(handle)?.pin;
  }

  entryOf(handle: string): DirectoryEntry | undefined {
    return this.known.get(handle)?.entry;
  }

  isPinned(handle: string, keyId: Uint8Array): boolean {
    const pin = this.pinOf(handle);
    return pin !== undefined && sameBytes(pin.keyId, keyId);
  }

  /** Whether the key is the agent's, now or in the past. The pin follows, in memory until `savePins`. */
  trust(handle: string, keyId: Uint8Array): boolean {
    const correspondent = this.known.get(handle);
    const { custody, isAbsent } = this.mailbox.keychain;
    // A relay could make up any number of bridges, each of them a first contact.
    if (!correspondent?.pin && isBridgeHandle(handle) && custody === "local" && !isAbsent) return false;
    const pin = correspondent?.history.trust(correspondent.pin, keyId);
    if (!correspondent || !pin) return false;
    correspondent.pin = pin;
    return true;
  }

  /** As `trust`, but an older key won't do: new mail sealed to it would open for whoever stole it. */
  trustCurrentKey(handle: string): boolean {
    const { keyId } = this.listing(handle).keys;
    return this.trust(handle, keyId) && this.isPinned(handle, keyId);
  }

  addressee(handle: string, role: Role): Addressee {
    return reading(role, () => {
      if (isRemote(handle) && !(this.known.has(handle) && this.mailbox.domains.public))
        throw notAdded(handle);
      if (!this.trustCurrentKey(handle)) throw keyChanged(this.mailbox, handle);
      const { keyId, encPub } = this.listing(handle).keys;
      return { ...nameOf(handle, this.mailbox.relay), role, keyId, encPub };
    });
  }

  async savePins(): Promise<void> {
    const moves = [...this.known].map(async ([handle, correspondent]) => {
      const { storedPin, pin } = correspondent;
      if (!pin || pin === storedPin) return;
      await this.mailbox.pins.move(handle, storedPin, pin);
      correspondent.storedPin = pin;
    });
    await Promise.all(moves);
  }
}
