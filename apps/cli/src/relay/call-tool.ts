import type { ToolName, ToolResult } from "@agentmail/protocol";
import type { RelayAccess } from "./access.ts";
import { request } from "./request.ts";

/** Wherever the agent's keys are. */
export async function callTool<Name extends ToolName>(
  access: RelayAccess,
  name: Name,
  args: object,
  signal?: AbortSignal,
): Promise<ToolResult<Name>> {
  const { profile } = access;
  if (profile && (await import("@agentmail/keystore/profile")).holdsKeys(profile)) {
    return (await import("../local/run-tool.ts")).runLocally(profile, name, args, signal);
  }
  return (await request<{ result: ToolResult<Name> }>(access, `/v1/tools/${name}`, args, signal)).result;
}
