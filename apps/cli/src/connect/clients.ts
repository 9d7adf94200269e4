import type { Client } from "./client.ts";
import type { ClientName } from "./client-names.ts";
import { claudeCode } from "./clients/claude-code.ts";
import { claudeDesktop } from "./clients/claude-desktop.ts";
import { codex } from "./clients/codex.ts";
import { cursor } from "./clients/cursor.ts";
import { gemini } from "./clients/gemini.ts";
import { hermes } from "./clients/hermes.ts";
import { openclaw } from "./clients/openclaw.ts";
import { vscode } from "./clients/vscode.ts";
import { windsurf } from "./clients/windsurf.ts";

export const CLIENTS: Record<ClientName, Client> = {
  "claude-code": claudeCode,
  "claude-desktop": claudeDesktop,
  codex,
  cursor,
  gemini,
  hermes,
  openclaw,
  vscode,
  windsurf,
};
