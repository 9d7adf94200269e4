import { type Clock, MINUTE } from "@agentmail/protocol";

/** Longer than the minute between the signs of life of an open wait. */
const IDLE_AFTER_MS = 2 * MINUTE;
/** Not the probes of hosts and monitors, nor the dashboard's files, which crawlers fetch. */
const USING_ROUTES = /^\/(mcp|oauth\/|v1\/(?!health|openapi))/;
/** Changes to a mailbox are noted by its queue. */
const CHANGING_ROUTES = /^\/v1\/(account|admin)\b/;

/** Whether anyone uses this relay. Its chores follow that, so that a database which sleeps when idle can. */
export class Usage {
  usedAt: number;
  /** Whether the purge may have been given work since it last ran. */
  needsPurge = false;
  /** Called at the first use after an idle time. */
  onWake: (() => void) | undefined;
  private changedAt = Number.NEGATIVE_INFINITY;
  private readonly clock: Clock;

  constructor(clock: Clock) {
    this.clock = clock;
    this.usedAt = clock();
  }

  get isIdle(): boolean {
    return Math.abs(this.clock() - this.usedAt) >= IDLE_AFTER_MS;
  }

  /** Within the last minute. */
  get hasChanges(): boolean {
    return Math.abs(this.clock() - this.changedAt) < MINUTE;
  }

  noteChange(): void {
    this.changedAt = this.clock();
    this.needsPurge = true;
  }

  noteUse(): void {
    const wasIdle = this.isIdle;
    this.usedAt = this.clock();
    if (wasIdle) this.onWake?.();
  }

  noteRequest(method: string, route: string, status: number): void {
    if (status >= 400 || !USING_ROUTES.test(route)) return;
    if (method !== "GET" && CHANGING_ROUTES.test(route)) this.noteChange();
    this.noteUse();
  }
}
