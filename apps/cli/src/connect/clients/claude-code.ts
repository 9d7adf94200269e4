import { join, sep } from "node:path";
import { json } from "../../config-formats/json.ts";
import type { Client } from "../client.ts";
import { inHome, pathIn } from "../folders.ts";
import { mainWorktreeOf } from "../git.ts";
import { commandLine, hookEdit, onWindows } from "../hook-entries.ts";

const keyOf = (project: string) => mainWorktreeOf(project).replaceAll(sep, "/");

export const claudeCode: Client = {
  title: "Claude Code",
  hasProjects: true,
  shares: "servers",
  // Its "local" scope keeps a project's servers outside the project.
  servers: (project) => ({
    path: join(pathIn("CLAUDE_CONFIG_DIR") ?? inHome(), ".claude.json"),
    format: json,
    section: project ? ["projects", keyOf(project), "mcpServers"] : ["mcpServers"],
  }),
  remote: (url, headers) => ({ type: "http", url, headers }),
  stdioFields: { type: "stdio" },
  afterwards: "Start Claude Code again; /mcp lists the server.",
  hook: {
    edits({ project, profileFolder, launch, seconds }) {
      // On Windows its shell may be bash or PowerShell, so none is used.
      const start = launch && (onWindows ? launch : { command: commandLine(launch, "exec ") });
      const entry = start && { type: "command", ...start, asyncRewake: true, timeout: seconds };
      const path = project
        ? join(project, ".claude", "settings.local.json")
        : join(pathIn("CLAUDE_CONFIG_DIR") ?? inHome(".claude"), "settings.json");
      return ["SessionStart", "Stop"].map((event) =>
        hookEdit(path, { event, grouped: true, profileFolder, entry }),
      );
    },
  },
};
