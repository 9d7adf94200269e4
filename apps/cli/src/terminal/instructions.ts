import { claudeCodeCommand } from "@agentmail/protocol";

/** What to do with a new API key. */
export function keyInstructions(name: string, publicUrl: string, apiKey: string): string[] {
  const setKey =
    process.platform === "win32"
      ? `$env:AGENTMAIL_API_KEY = "${apiKey}"`
      : `export AGENTMAIL_API_KEY=${apiKey}`;
  return [
    "Its API key is shown only this once. Connect Claude Code, in the project that it is for, with:",
    "",
    `  ${claudeCodeCommand({ name, publicUrl, apiKey })}`,
    "",
    "or use it with agentmail connect CLIENT, send, inbox and read:",
    "",
    `  ${setKey}`,
  ];
}

export function linkInstructions(url: string): string[] {
  return ["Sign in to the dashboard with this link. It works once, for 15 minutes:", "", `  ${url}`];
}
