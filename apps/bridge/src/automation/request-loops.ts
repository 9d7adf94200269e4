// What the bridge does unasked: following requests, and applying the reply rules.
import { MailError } from "@agentmail/protocol";
import type { Bridge } from "../core/bridge.ts";
import { type Loop, startLoop } from "../platform/loop.ts";
import { followOpen, followRenewable } from "./follow-requests.ts";
import { advanceReplies } from "./rules/advance.ts";
import { draftNext } from "./rules/drafting.ts";
import { sendNotices } from "./rules/send-notices.ts";

/** The relay hints at each decision, so these only make up for a hint that is lost. */
const REST_MS = { open: 10_000, renewable: 60_000, drafting: 10_000, replies: 10_000, notices: 10_000 };

export function startRequestLoops(bridge: Bridge, signal: AbortSignal): Loop {
  /** A job that gives true has left work for another. */
  const loop = (name: keyof typeof REST_MS, job: (bridge: Bridge, signal: AbortSignal) => Promise<boolean>) =>
    startLoop(
      async () => {
        if (await job(bridge, signal)) wake();
      },
      {
        restMs: REST_MS[name],
        signal,
        // The check-in reports a relay that is away.
        onFailure: (error) => error instanceof MailError || bridge.log.fault(`${name}.failed`, error),
      },
    );
  const loops = [
    loop("open", followOpen),
    loop("renewable", followRenewable),
    loop("drafting", draftNext),
    loop("replies", advanceReplies),
    loop("notices", sendNotices),
  ];
  function wake(): void {
    for (const each of loops) each.wake();
  }
  return { wake, ended: Promise.all(loops.map(({ ended }) => ended)).then(() => {}) };
}
