import { type BridgeProfile, isRunning, listAccounts, listGrants } from "@agentmail/bridge/admin";
import type { CommonOptions } from "../kinds.ts";
import { commandFor } from "./open.ts";

/** What is left to do after set-up. */
export async function nextSteps({ db, folder }: BridgeProfile, options: CommonOptions): Promise<string[]> {
  const command = (words: string) => commandFor(options, words);
  return [
    ...(listAccounts(db).length === 0 ? [`Add a mail account:  ${command("accounts add ADDRESS")}`] : []),
    ...(listGrants(db).length === 0 ? [`Grant it to an agent:  ${command("grant AGENT")}`] : []),
    ...((await isRunning(folder))
      ? [`The running bridge takes this up by itself:  ${command("status")}`]
      : [
          `Start the bridge:  ${command("run")}`,
          `Or have it start after every reboot:  ${command("service")}`,
        ]),
  ];
}
