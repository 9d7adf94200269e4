import { downloadFolder, protectKeys, setDownloadFolder } from "@agentmail/bridge/admin";
import { refuse } from "@agentmail/keystore/refuse";
import { chooseProtection, PROTECTION_NAMES, type ProtectionOptions } from "../../local/secrets.ts";
import { printResult } from "../../terminal/print.ts";
import { bridgeCommandOf, type Command, type CommonOptions, withProtectionOptions } from "../kinds.ts";
import { commandFor, openBridge } from "./open.ts";

async function downloads(
  wanted: string | undefined,
  options: CommonOptions & { off?: boolean },
): Promise<void> {
  if (wanted !== undefined && options.off) throw refuse("Give a folder or --off, not both.");
  const bridge = await openBridge(options);
  if (wanted !== undefined || options.off) setDownloadFolder(bridge, wanted ?? null);
  const folder = downloadFolder(bridge);
  printResult(
    options,
    { folder },
    folder
      ? `Agents with the organize toolset can save attachments in ${folder}. No file is ever replaced.`
      : `No attachment can be saved. To allow it, run: ${commandFor(options, "downloads FOLDER")}`,
  );
}

async function protect(options: CommonOptions & ProtectionOptions): Promise<void> {
  const bridge = await openBridge(options);
  const protection = await chooseProtection(options);
  await protectKeys(bridge, protection);
  printResult(
    options,
    { guarded_by: protection.kind },
    `The bridge's keys are now protected by ${PROTECTION_NAMES[protection.kind]}.`,
  );
}

export default function declare(parent: Command): void {
  bridgeCommandOf(parent, "downloads [folder]", "set or print the one folder that save_attachment writes in")
    .option("--off", "let it save nothing")
    .action(downloads);

  withProtectionOptions(bridgeCommandOf(parent, "protect", "change what protects the bridge's keys")).action(
    protect,
  );
}
