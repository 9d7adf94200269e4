import type { Command } from "commander";
import { type Commands, declareCommands } from "../declare.ts";

const COMMANDS: Commands = {
  setup: () => import("./setup.ts"),
  accounts: () => import("./accounts.ts"),
  grant: () => import("./grant.ts"),
  "downloads protect": () => import("./settings.ts"),
  run: () => import("./run.ts"),
  service: () => import("./service.ts"),
  status: () => import("./status.ts"),
  log: () => import("./log.ts"),
  reindex: () => import("./reindex.ts"),
  rules: () => import("./rules.ts"),
  identity: () => import("./identity.ts"),
  telegram: () => import("./telegram.ts"),
  guard: () => import("./guard.ts"),
  inspect: () => import("./inspect.ts"),
};

/** No command here reads AGENTMAIL_PROFILE, which names an agent. */
export default async function declare(parent: Command, words?: readonly string[]): Promise<void> {
  const bridge = parent.command("bridge").description("join real mail accounts to agents' mailboxes");
  if (words) await declareCommands(bridge, COMMANDS, words);
}
