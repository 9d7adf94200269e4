// What the clock alone decides, and cannot be undone, waits for a day after the clock has jumped.
import { DAY, HOUR, isAhead } from "@agentmail/protocol";
import { readSetting, writeSetting } from "../store/settings.ts";
import type { Bridge } from "./bridge.ts";

const LONG_GAP_MS = 7 * DAY;

export function isClockSteady({ db, clock }: Pick<Bridge, "db" | "clock">): boolean {
  const now = clock();
  const last = readSetting(db, "clock");
  const hasJumped = last !== undefined && (now - last.seenAt > LONG_GAP_MS || isAhead(last.seenAt, now));
  const jumpedAt = hasJumped ? now : (last?.jumpedAt ?? null);
  if (!last || hasJumped || now - last.seenAt > HOUR) writeSetting(db, "clock", { seenAt: now, jumpedAt });
  return jumpedAt === null || now - jumpedAt >= DAY;
}
