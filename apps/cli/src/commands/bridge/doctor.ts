import { chooseAccount, examineAccount } from "@agentmail/bridge/admin";
import type { Finding } from "@agentmail/protocol";
import type { CommonOptions } from "../kinds.ts";
import { openBridge } from "./open.ts";

export async function examineMail(options: CommonOptions, address: string): Promise<Finding[]> {
  const bridge = await openBridge(options);
  const account = chooseAccount(bridge, address);
  return [
    { check: "subject", status: "ok", message: `Examining the mail account ${account.address}.` },
    ...(await examineAccount(bridge, account)),
  ];
}
