import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { type ClassifierSettings, loadClassifier } from "@agentmail/reader/classifier";
import { configure } from "../store/audit-log.ts";
import type { BridgeProfile } from "../store/profile.ts";
import { writeSetting } from "../store/settings.ts";

/** Saved only once it has loaded, and with whole paths, because a service starts in another folder. */
export async function setClassifier({ db }: BridgeProfile, wanted: ClassifierSettings | null): Promise<void> {
  const settings = wanted && {
    runtimeFolder: resolve(wanted.runtimeFolder),
    model: existsSync(wanted.model) ? resolve(wanted.model) : wanted.model,
    threshold: wanted.threshold,
  };
  if (settings) await loadClassifier(settings);
  const detail = { model: settings?.model ?? null, threshold: settings?.threshold };
  configure(db, { action: "set_classifier", detail }, () => writeSetting(db, "classifier", settings));
}
