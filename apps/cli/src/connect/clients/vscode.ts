import { join } from "node:path";
import { json } from "../../config-formats/json.ts";
import type { Client } from "../client.ts";
import { applicationData, inHome } from "../folders.ts";
import { commandLine, hookEdit } from "../hook-entries.ts";

export const vscode: Client = {
  title: "VS Code",
  hasProjects: true,
  servers: (project) => ({
    path: project
      ? join(project, ".vscode", "mcp.json")
      : join(applicationData(), "Code", "User", "mcp.json"),
    format: json,
    section: ["servers"],
  }),
  remote: (url, headers) => ({ type: "http", url, headers }),
  stdioFields: { type: "stdio" },
  afterwards: 'In VS Code, run "MCP: List Servers", and start the server.',
  hook: {
    edits({ project, profileFolder, launch, seconds }) {
      const entry = launch && { type: "command", command: commandLine(launch), timeout: seconds };
      const path = join(project ? join(project, ".github") : inHome(".copilot"), "hooks", "agentmail.json");
      return [hookEdit(path, { event: "Stop", grouped: false, profileFolder, entry })];
    },
    afterwards: "VS Code's hooks are a preview, which an organisation can turn off.",
  },
};
