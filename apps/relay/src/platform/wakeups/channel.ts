import type { Broadcast } from "@agentmail/db";
import { backOff, MINUTE } from "@agentmail/protocol";

const TEST_MS = 5_000;
const RETRY_MS = { first: 5_000, longest: 30 * MINUTE };

/** `hello`: I have arrived, or listen afresh. `here`: I hear you, and will tell you of mail. `mail`: for these. */
type Kind = "hello" | "here" | "mail";

interface Listener {
  onMessage(kind: string, from: string, handles: string[]): void;
  /** `isAudible` has changed. */
  onChange(): void;
}

/**
 * Notifications between the relays on one Postgres. A pooler may accept LISTEN and pass nothing on, and a connection
 * may die in silence. So the channel counts as audible only while this relay hears its own messages.
 */
export class Channel {
  isAudible = false;
  private stopListening: (() => void) | undefined;
  /** Ends a test that is under way, or the pause after one that failed. */
  private timer: NodeJS.Timeout | undefined;
  private failures = 0;
  private readonly broadcast: Broadcast;
  private readonly id: string;
  private readonly listener: Listener;

  constructor(broadcast: Broadcast, id: string, listener: Listener) {
    this.broadcast = broadcast;
    this.id = id;
    this.listener = listener;
  }

  open(): void {
    this.close();
    this.expectEcho();
    this.stopListening = this.broadcast.listen({
      onListening: () => void this.say("hello"),
      onLost: () => {
        this.setAudible(false);
        this.expectEcho();
      },
      onMessage: (text) => {
        const [kind = "", from = "", ...handles] = text.split(" ");
        if (from === this.id) this.hearEcho();
        else this.listener.onMessage(kind, from, handles);
      },
    });
  }

  close(): void {
    this.clearTimer();
    this.stopListening?.();
    this.stopListening = undefined;
    this.setAudible(false);
  }

  test(): void {
    if (!this.isAudible) return;
    this.expectEcho();
    void this.say("here");
  }

  /** The poll makes up for one that fails. */
  say(kind: Kind, handles: string[] = []): Promise<void> {
    return this.broadcast.send([kind, this.id, ...handles].join(" ")).catch(() => {});
  }

  private expectEcho(): void {
    this.timer ??= setTimeout(() => {
      this.close();
      const pause = backOff(this.failures++, RETRY_MS.first, RETRY_MS.longest);
      this.timer = setTimeout(() => this.open(), pause).unref();
    }, TEST_MS).unref();
  }

  private hearEcho(): void {
    this.clearTimer();
    this.failures = 0;
    if (!this.isAudible) void this.say("here");
    this.setAudible(true);
  }

  private setAudible(isAudible: boolean): void {
    if (isAudible === this.isAudible) return;
    this.isAudible = isAudible;
    this.listener.onChange();
  }

  private clearTimer(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
  }
}
