// The bridge that `agentmail setup` has given a relay. It runs in the relay's process, so that one thing keeps running.

import { existsSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { readOwnFile, writeOwnFile } from "@agentmail/keystore/own-files";
import { backOff, faultCode, MailError, MINUTE } from "@agentmail/protocol";
import { dataDirOf } from "@agentmail/relay/running-relay";
import * as z from "zod";
import { printAside } from "../../terminal/print.ts";

const LOOK_MS = 1_000;

const ownBridgeFile = z.object({ version: z.literal(1), folder: z.string() });
const ownBridgePath = () => join(dataDirOf(process.env), "bridge.json");

export const setOwnBridge = (folder: string) => writeOwnFile(ownBridgePath(), { version: 1, folder });

async function prepare() {
  const own = await readOwnFile(ownBridgePath(), ownBridgeFile);
  return own && (await import("../bridge/prepare.ts")).prepareBridge({ profile: own.folder });
}

/** Until the signal. It takes up a bridge that is set up later, and keeps trying one whose keys are still locked. */
export async function runOwnBridge(signal: AbortSignal): Promise<void> {
  let run: Awaited<ReturnType<typeof prepare>>;
  let [failures, told] = [0, ""];
  while (!signal.aborted) {
    try {
      if (existsSync(ownBridgePath())) {
        run ??= await prepare();
        await run?.(signal);
      }
    } catch (error) {
      failures++;
      // Any other message may quote mail.
      const cause = error instanceof MailError ? error.message : `It failed with ${faultCode(error)}.`;
      if (cause !== told) printAside(`The bridge has not started, and is tried again. ${cause}`);
      told = cause;
    }
    await sleep(backOff(failures, LOOK_MS, MINUTE), undefined, { signal }).catch(() => {});
  }
}
