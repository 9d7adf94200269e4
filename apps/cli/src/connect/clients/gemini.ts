import { join } from "node:path";
import { json } from "../../config-formats/json.ts";
import type { Client } from "../client.ts";
import { inHome, pathIn } from "../folders.ts";
import { commandLine, hookEdit, onWindows } from "../hook-entries.ts";

const fileOf = (project: string | undefined) =>
  join(project ?? pathIn("GEMINI_CLI_HOME") ?? inHome(), ".gemini", "settings.json");

export const gemini: Client = {
  title: "Gemini CLI",
  hasProjects: true,
  servers: (project) => ({ path: fileOf(project), format: json, section: ["mcpServers"] }),
  remote: (httpUrl, headers) => ({ httpUrl, headers }),
  afterwards: "Start Gemini CLI again, in a folder that it trusts; /mcp lists the server.",
  hook: {
    edits({ project, profileFolder, launch, seconds }) {
      const entry = launch && {
        type: "command",
        // A higher status, such as a shell's for a missing Node, would make it retry the turn again and again.
        command: commandLine(launch) + (onWindows ? "" : " || exit 1"),
        timeout: seconds * 1000,
      };
      return [hookEdit(fileOf(project), { event: "AfterAgent", grouped: true, profileFolder, entry })];
    },
  },
};
