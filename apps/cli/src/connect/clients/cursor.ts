import { join } from "node:path";
import { json } from "../../config-formats/json.ts";
import type { Client } from "../client.ts";
import { inHome } from "../folders.ts";
import { commandLine, hookEdit } from "../hook-entries.ts";

const fileOf = (project: string | undefined, name: string) => join(project ?? inHome(), ".cursor", name);

export const cursor: Client = {
  title: "Cursor",
  hasProjects: true,
  servers: (project) => ({ path: fileOf(project, "mcp.json"), format: json, section: ["mcpServers"] }),
  remote: (url, headers) => ({ url, headers }),
  stdioFields: { type: "stdio" },
  afterwards: "Check in Cursor's MCP settings that the server is on.",
  hook: {
    edits({ project, profileFolder, launch, seconds }) {
      // Past its limit Cursor would drop a notice, and each message is announced only once.
      const entry = launch && { command: commandLine(launch), timeout: seconds, loop_limit: null };
      const path = fileOf(project, "hooks.json");
      return [hookEdit(path, { event: "stop", grouped: false, profileFolder, entry, version: 1 })];
    },
  },
};
