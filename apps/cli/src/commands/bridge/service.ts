import { createHash } from "node:crypto";
import { basename, resolve } from "node:path";
import { bridgeFolder, hasKeys } from "@agentmail/bridge/admin";
import { loadKeys } from "@agentmail/keystore";
import { refuse } from "@agentmail/keystore/refuse";
import { installService, type ServiceOptions } from "../../service/install.ts";
import { printAside } from "../../terminal/print.ts";
import { bridgeCommandOf, type Command, type CommonOptions, withServiceOptions } from "../kinds.ts";
import { commandFor, openBridge } from "./open.ts";
import { readOutboundHosts } from "./outbound-hosts.ts";

const PATH_VARIABLES = ["AGENTMAIL_KEY_FILE", "NODE_EXTRA_CA_CERTS"];

/** A profile that is given as a path has no name that a unit could take. */
function nameOf(folder: string): string {
  const name = basename(folder);
  const isNamed = /^[a-z0-9][\w-]{0,63}$/i.test(name) && bridgeFolder(name) === folder;
  return isNamed ? name : createHash("sha256").update(folder).digest("hex").slice(0, 12);
}

async function currentSettings(): Promise<Record<string, string>> {
  const hosts = (await readOutboundHosts()).join(",");
  const paths = PATH_VARIABLES.flatMap((name) => {
    const path = process.env[name]?.trim();
    return path ? [[name, resolve(path)]] : [];
  });
  return { ...Object.fromEntries(paths), ...(hosts && { OUTBOUND_HOSTS: hosts }) };
}

async function service(options: CommonOptions & ServiceOptions): Promise<void> {
  const folder = bridgeFolder(options.profile);
  const protectedBy = hasKeys(folder) && (await loadKeys(folder)).protectedBy;
  const useKeyFile = commandFor(options, "protect --key-file PATH");
  if (protectedBy === "passphrase")
    throw refuse(
      `A passphrase protects the bridge's keys, and a service has nobody to ask. First run: ${useKeyFile}`,
    );
  // Now, and not at the first boot.
  await openBridge(options);
  if (protectedBy === "system")
    printAside(
      `The system keyring protects the keys, and opens only once you log in: until then the bridge cannot start. To start without a login, run: ${useKeyFile}`,
    );
  const name = nameOf(folder);
  await installService(
    {
      name: `agentmail-bridge-${name}`,
      description: `AgentMail bridge (${name})`,
      label: `agentmail.bridge.${name}`,
      settingsFile: `bridge-${name}.env`,
      args: ["bridge", "run", "--profile", folder],
      settings: await currentSettings(),
      vital: ["AGENTMAIL_KEY_FILE"],
      advice: ["Stop any bridge that you started by hand, and run:"],
    },
    options,
  );
}

export default function declare(parent: Command): void {
  withServiceOptions(
    bridgeCommandOf(parent, "service", "write a systemd or launchd unit that runs it"),
  ).action(service);
}
