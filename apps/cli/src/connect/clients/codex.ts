import { join } from "node:path";
import { toml } from "../../config-formats/toml.ts";
import type { Client } from "../client.ts";
import { inHome, pathIn } from "../folders.ts";
import { commandLine, hookEdit } from "../hook-entries.ts";

const folderOf = (project: string | undefined) =>
  project ? join(project, ".codex") : (pathIn("CODEX_HOME") ?? inHome(".codex"));

export const codex: Client = {
  title: "Codex",
  hasProjects: true,
  shares: "hooks",
  servers: (project) => ({
    path: join(folderOf(project), "config.toml"),
    format: toml,
    section: ["mcp_servers"],
  }),
  remote: (url, headers) => ({ url, http_headers: headers }),
  afterwards:
    "Start Codex again; /mcp lists the server. It reads a project's settings once you trust the folder.",
  hook: {
    edits({ project, profileFolder, launch, seconds }) {
      const entry = launch && {
        type: "command",
        command: commandLine(launch, "exec "),
        async: true,
        timeout: seconds,
      };
      const path = join(folderOf(project), "hooks.json");
      return [hookEdit(path, { event: "Stop", grouped: true, profileFolder, entry })];
    },
    afterwards: "Codex skips a new hook until you trust it in /hooks.",
  },
};
