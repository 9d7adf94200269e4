import { account, agentPath } from "../api/index.ts";

export const sendTestMessage = (handle: string) =>
  account<{ id: string }>("POST", agentPath(handle, "/test-message"));
