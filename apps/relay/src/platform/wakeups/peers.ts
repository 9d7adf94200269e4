import { type Broadcast, type Database, listAwakePeers } from "@agentmail/db";
import { MINUTE } from "@agentmail/protocol";
import { Channel } from "./channel.ts";

/** A notification holds under 8,000 bytes. */
const HANDLES_PER_HINT = 200;
/** A lone relay that hears no notifications looks for peers this often: soon at first, as relays start together. */
const LOOK_MS = { shortest: 250, longest: 5_000 };
const LONE_TEST_MS = 5 * MINUTE;

/** Who else writes to the database: nobody, relays that all tell this one of mail, or some that may not. */
export type Presence = "none" | "telling" | "silent";

export interface PeerParts {
  db: Database;
  instanceId: string;
  broadcast?: Broadcast;
}

interface Listener {
  onHint(handles: string[]): void;
  /** `presence` may have changed. */
  onChange(): void;
}

/** The other relays that are awake on this database, and the wake-up hints between them. */
export class Peers {
  /** Absent while this relay rests, and so does not know. */
  private joinedAt: number | undefined;
  private hasLooked = false;
  private readonly awake = new Map<string, { isTelling: boolean; seenAt: number }>();
  private readonly channel: Channel | undefined;
  private testedAt = 0;
  private nextLook: NodeJS.Timeout | undefined;
  private sending = false;
  private readonly untold = new Set<string>();
  private readonly parts: PeerParts;
  private readonly listener: Listener;

  constructor(parts: PeerParts, listener: Listener) {
    this.parts = parts;
    this.listener = listener;
    this.channel =
      parts.broadcast &&
      new Channel(parts.broadcast, parts.instanceId, {
        onMessage: (kind, from, handles) => this.hear(kind, from, handles),
        // Whoever greeted before this relay listened is in the table.
        onChange: () => void this.look().catch(() => {}),
      });
  }

  get presence(): Presence {
    if (!this.hasLooked) return "silent";
    if (this.awake.size === 0) return "none";
    return this.channel?.isAudible && this.allTell() ? "telling" : "silent";
  }

  get count(): number {
    return this.awake.size;
  }

  /** How much longer a peer may take itself for alone, and so not look for what this relay has written. */
  get unnoticedMs(): number {
    if (this.joinedAt === undefined || this.allTell()) return 0;
    return Math.max(0, this.joinedAt + LOOK_MS.longest - performance.now());
  }

  /** Call it every minute while this relay is awake. `renew` says so in the database, and gives the peers' ids. */
  async keepInTouch(renew: () => Promise<string[]>): Promise<void> {
    const now = performance.now();
    if (this.joinedAt === undefined) {
      await renew();
      this.joinedAt = performance.now();
      this.testedAt = now;
      // Peers that listen hear this even if this relay cannot.
      await this.channel?.say("hello");
      this.channel?.open();
      return this.look();
    }
    if (this.awake.size > 0 || now - this.testedAt >= LONE_TEST_MS) {
      this.testedAt = now;
      this.channel?.test();
    }
    await this.look(renew);
  }

  /** For a database that only one process can open. */
  stayAlone(): void {
    this.hasLooked = true;
    this.changed();
  }

  /** Leaves no connection open and no query to come. */
  leave(): void {
    this.joinedAt = undefined;
    this.hasLooked = false;
    this.channel?.close();
    this.awake.clear();
    this.changed();
  }

  tell(handles: readonly string[]): void {
    if (this.awake.size === 0) return;
    // Among relays that all hear nothing, it would be a query for nobody.
    if (!this.channel?.isAudible && ![...this.awake.values()].some(({ isTelling }) => isTelling)) return;
    for (const handle of handles) this.untold.add(handle);
    if (!this.sending) void this.flush();
  }

  private allTell(): boolean {
    return [...this.awake.values()].every(({ isTelling }) => isTelling);
  }

  private hear(kind: string, from: string, handles: string[]): void {
    this.awake.set(from, { isTelling: kind !== "hello", seenAt: performance.now() });
    if (kind === "hello") void this.channel?.say("here");
    this.changed();
    this.listener.onHint(handles);
  }

  private async look(list = () => listAwakePeers(this.parts.db, this.parts.instanceId)): Promise<void> {
    const { joinedAt } = this;
    if (joinedAt === undefined) return;
    const seenAt = performance.now();
    try {
      const ids = await list();
      if (joinedAt !== this.joinedAt) return;
      for (const [id, peer] of this.awake)
        if (peer.seenAt < seenAt && !ids.includes(id)) this.awake.delete(id);
      for (const id of ids) if (!this.awake.has(id)) this.awake.set(id, { isTelling: false, seenAt });
      this.hasLooked = true;
    } finally {
      this.changed();
    }
  }

  private changed(): void {
    this.listener.onChange();
    clearTimeout(this.nextLook);
    if (this.joinedAt === undefined || !this.channel || this.channel.isAudible || this.awake.size > 0) return;
    const pause = Math.max(
      LOOK_MS.shortest,
      Math.min((performance.now() - this.joinedAt) / 4, LOOK_MS.longest),
    );
    this.nextLook = setTimeout(() => this.look().catch(() => {}), pause).unref();
  }

  /** One notification is under way at a time, so a burst of sends shares a few. */
  private async flush(): Promise<void> {
    this.sending = true;
    while (this.untold.size > 0) {
      // Lets in the other sends of the same commit.
      await new Promise((resolve) => setImmediate(resolve));
      const handles = [...this.untold].slice(0, HANDLES_PER_HINT);
      for (const handle of handles) this.untold.delete(handle);
      await this.channel?.say("mail", handles);
    }
    this.sending = false;
  }
}
