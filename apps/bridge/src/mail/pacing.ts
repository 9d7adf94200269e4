// Gmail allows about 2,500 MB of downloads a day, and then locks every mail program out. The index keeps well below that.
import { DAY, isUnexpired } from "@agentmail/protocol";
import type { Bridge } from "../core/bridge.ts";
import { readSetting, writeSetting } from "../store/settings.ts";

export const DAILY_BYTES = 1_000_000_000;
/** It also throttles a long run of commands. */
export const PAGE_PAUSE_MS = 1_000;

type Context = Pick<Bridge, "db" | "clock">;

function spentToday({ db, clock }: Context, account: number) {
  const spent = readSetting(db, "downloaded")?.[account];
  return spent && isUnexpired(spent.until, clock(), DAY) ? spent : { until: clock() + DAY, bytes: 0 };
}

export const mayDownload = (context: Context, account: number) =>
  spentToday(context, account).bytes < DAILY_BYTES;

export function noteDownload(context: Context, account: number, more: number): void {
  const { until, bytes } = spentToday(context, account);
  writeSetting(context.db, "downloaded", {
    ...readSetting(context.db, "downloaded"),
    [account]: { until, bytes: bytes + more },
  });
}
