import { account, agentPath, refresh } from "../api/index.ts";

export async function switchAgent(handle: string, change: object): Promise<void> {
  await account("PATCH", agentPath(handle), change);
  await refresh();
}
