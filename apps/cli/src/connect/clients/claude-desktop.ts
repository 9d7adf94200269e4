import { existsSync } from "node:fs";
import { join } from "node:path";
import { json } from "../../config-formats/json.ts";
import type { Client } from "../client.ts";
import { applicationData, windowsLocalData } from "../folders.ts";

/** Installed as a Windows package, it reads a private copy of the usual folder. */
function settingsFolder(): string {
  const packaged = join(windowsLocalData(), "Packages/Claude_pzs8sxrjxfjjc/LocalCache/Roaming/Claude");
  return process.platform === "win32" && existsSync(packaged) ? packaged : join(applicationData(), "Claude");
}

export const claudeDesktop: Client = {
  title: "Claude Desktop",
  hasProjects: false,
  servers: () => ({
    path: join(settingsFolder(), "claude_desktop_config.json"),
    format: json,
    section: ["mcpServers"],
  }),
  afterwards: "Quit Claude Desktop, and open it again.",
  hook: "its chats have no hooks",
};
