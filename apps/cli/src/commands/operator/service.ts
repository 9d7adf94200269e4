import { dataDirOf } from "@agentmail/relay/running-relay";
import { installService, type ServiceOptions } from "../../service/install.ts";
import { type Command, dataCommand, withServiceOptions } from "../kinds.ts";

/** Without one of these, the service would start on another database, or not at all. */
const VITAL = ["DATABASE_URL", "ENCRYPTION_KEY"];

/** This shell's settings, checked now and not at the first boot. */
async function currentSettings(): Promise<Record<string, string>> {
  const { readSettings, settingNames } = await import("@agentmail/relay/offline");
  readSettings(process.env);
  const given = settingNames().flatMap((name) => {
    const value = process.env[name]?.trim();
    return value ? [[name, value] as const] : [];
  });
  return { DATA_DIR: dataDirOf(process.env), ...Object.fromEntries(given) };
}

async function service(options: ServiceOptions): Promise<void> {
  return installService(
    {
      name: "agentmail",
      description: "AgentMail Relay",
      label: "agentmail.relay",
      settingsFile: "service.env",
      args: ["serve", "--quiet"],
      settings: await currentSettings(),
      vital: VITAL,
      advice: ["Stop any relay that you started by hand, and run:"],
    },
    options,
  );
}

export default function declare(parent: Command): void {
  withServiceOptions(
    dataCommand(parent, "service", "write a systemd or launchd unit with this shell's settings"),
  ).action(service);
}
