import type { BridgeProfile } from "@agentmail/bridge/profile";
import { setClassifier } from "@agentmail/bridge/setup/classifier";
import { describeWithheld, fetchWithheld, releaseWithheld } from "@agentmail/bridge/setup/withheld";
import { readSetting } from "@agentmail/bridge/store/settings";
import { countWithheld } from "@agentmail/bridge/store/withheld";
import { refuse } from "@agentmail/keystore/refuse";
import { parseCount, parseLimit } from "../numbers.ts";
import { outsideHeadLines } from "../outside-mail.ts";
import { printJson, printLines, printResult, printTable, printText, shortTime } from "../terminal.ts";
import { type BridgeOptions, commandFor, openBridge } from "./open.ts";
import { withReader } from "./reader.ts";

const USUAL_THRESHOLD = 0.5;

const parseId = (text: string) => parseCount("The id", text);

const describePart = ({ part, file }: { part: string; file: string | null }) =>
  file === null ? part : `${part} ${JSON.stringify(file)}`;

function printState({ db }: BridgeProfile, options: BridgeOptions): void {
  const [set, withheld] = [readSetting(db, "classifier"), countWithheld(db)];
  printResult(
    options,
    {
      classifier: set ? { runtime: set.runtimeFolder, model: set.model, threshold: set.threshold } : null,
      withheld,
    },
    "The guard's own rules are always on. It is a tripwire: what stops an obedient agent is your approval.",
    set
      ? `The classifier ${set.model} also withholds, from a probability of ${set.threshold}.`
      : "No classifier is set.",
    withheld > 0
      ? `Withheld: ${withheld}. See: ${commandFor(options, "guard list")}`
      : "Nothing is withheld.",
  );
}

export const state = async (options: BridgeOptions) => printState(await openBridge(options), options);

export async function list(options: BridgeOptions & { limit?: string }): Promise<void> {
  const limit = parseLimit(options.limit);
  const bridge = await openBridge(options);
  const [withheld, total] = [describeWithheld(bridge, limit), countWithheld(bridge.db)];
  if (options.json) return printJson({ withheld, total });
  if (total === 0) return printLines("Nothing is withheld.");
  printTable([
    ["ID", "RECEIVED", "ACCOUNT", "FOLDER", "PART", "WHY"],
    ...withheld.map((row) => [
      String(row.id),
      shortTime(row.received_at),
      row.account,
      row.folder,
      describePart(row),
      row.reasons.join(" "),
    ]),
  ]);
  if (total > limit) printLines(`${total - limit} more: raise --limit.`);
  printLines(`Read one with: ${commandFor(options, "guard show ID")}`);
}

/** Each line is set off, so that the mail cannot imitate what the command says around it. */
const printQuoted = (text: string) => printText(text.trimEnd().replace(/^/gm, "| "));

export async function show(given: string, options: BridgeOptions): Promise<void> {
  const id = parseId(given);
  const bridge = await openBridge(options);
  const shown = await withReader((reader) => fetchWithheld(bridge, id, reader));
  if (options.json) return printJson(shown);
  printLines(
    ...outsideHeadLines(shown, `Folder:  ${shown.folder}, of ${shown.account}`),
    `Flagged: the ${describePart(shown)}. ${shown.reasons.join(" ")}`,
    "",
  );
  printQuoted(shown.text ?? "");
  if (shown.hidden.trim()) {
    printLines("", "Hidden text, which a mail program would not show and an agent is never given:", "");
    printQuoted(shown.hidden);
  }
  printLines(
    "",
    shown.released
      ? "You have released it."
      : `To let agents read it: ${commandFor(options, `guard release ${id}`)}`,
  );
}

export async function release(given: string, options: BridgeOptions): Promise<void> {
  const id = parseId(given);
  const isNew = releaseWithheld(await openBridge(options), id);
  printResult(
    options,
    { id, released: true, already_released: !isNew },
    `${isNew ? "Released" : "Already released"} ${id}. An agent gets it when it next reads the message.`,
  );
}

/** What is not given stays as it is. */
export async function classifier(
  options: BridgeOptions & { runtime?: string; model?: string; threshold?: string; off?: boolean },
): Promise<void> {
  const bridge = await openBridge(options);
  const set = readSetting(bridge.db, "classifier");
  const { runtime: runtimeFolder = set?.runtimeFolder, model = set?.model } = options;
  const threshold = Number(options.threshold ?? set?.threshold ?? USUAL_THRESHOLD);
  if (options.off) await setClassifier(bridge, null);
  else if (runtimeFolder && model) await setClassifier(bridge, { runtimeFolder, model, threshold });
  else
    throw refuse(
      `${runtimeFolder ? "--model" : "--runtime"} is missing. Give --runtime FOLDER and --model MODEL, or --off.`,
    );
  printState(bridge, options);
}
