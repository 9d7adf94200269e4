import {
  type BridgeProfile,
  describeWithheld,
  describeWithheldItem,
  fetchWithheld,
  guardState,
  releaseWithheld,
  setClassifier,
} from "@agentmail/bridge/admin";
import { refuse } from "@agentmail/keystore/refuse";
import { type Command, Option } from "commander";
import { parseCount, parseLimit } from "../../input/numbers.ts";
import { outsideHeadLines } from "../../terminal/outside-mail.ts";
import {
  printJson,
  printLines,
  printResult,
  printTable,
  printText,
  shortTime,
} from "../../terminal/print.ts";
import { bridgeCommandOf, type CommonOptions } from "../kinds.ts";
import { commandFor, openBridge, withReader } from "./open.ts";

const USUAL_THRESHOLD = 0.5;

const parseId = (text: string) => (/^i\d+$/.test(text) ? text : parseCount("The id", text));

const describePart = ({ part, file }: { part: string; file: string | null }) =>
  file === null ? part : `${part} ${JSON.stringify(file)}`;

function printState(bridge: BridgeProfile, options: CommonOptions): void {
  const { classifier: set, withheld } = guardState(bridge);
  printResult(
    options,
    { classifier: set, withheld },
    "The guard's own rules are always on. It is a tripwire: what stops an obedient agent is your approval.",
    set
      ? `The classifier ${set.model} also withholds, from a probability of ${set.threshold}.`
      : "No classifier is set.",
    withheld > 0
      ? `Withheld: ${withheld}. See: ${commandFor(options, "guard list")}`
      : "Nothing is withheld.",
  );
}

const state = async (options: CommonOptions) => printState(await openBridge(options), options);

async function list(options: CommonOptions & { limit?: string }): Promise<void> {
  const limit = parseLimit(options.limit);
  const bridge = await openBridge(options);
  const [withheld, total] = [describeWithheld(bridge, limit), guardState(bridge).withheld];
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

const nextStep = ({ id, released }: { id: number | string; released: boolean }, options: CommonOptions) =>
  released ? "You have released it." : `To let agents read it: ${commandFor(options, `guard release ${id}`)}`;

function showItem(bridge: BridgeProfile, id: string, options: CommonOptions): void {
  const { described, text } = describeWithheldItem(bridge, id);
  if (options.json) {
    printJson({ ...described, text });
    return;
  }
  printLines(`Flagged: the ${described.part} of ${described.account}. ${described.reasons.join(" ")}`, "");
  printQuoted(text);
  printLines("", nextStep(described, options));
}

async function show(given: string, options: CommonOptions): Promise<void> {
  const id = parseId(given);
  const bridge = await openBridge(options);
  if (typeof id === "string") return showItem(bridge, id, options);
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
  printLines("", nextStep(shown, options));
}

async function release(given: string, options: CommonOptions): Promise<void> {
  const id = parseId(given);
  const isNew = releaseWithheld(await openBridge(options), id);
  printResult(
    options,
    { id, released: true, already_released: !isNew },
    `${isNew ? "Released" : "Already released"} ${id}. An agent gets it when it next reads it.`,
  );
}

/** What is not given stays as it is. */
async function classifier(
  options: CommonOptions & { runtime?: string; model?: string; threshold?: string; off?: boolean },
): Promise<void> {
  const bridge = await openBridge(options);
  const set = guardState(bridge).classifier;
  const { runtime: runtimeFolder = set?.runtime, model = set?.model } = options;
  const threshold = Number(options.threshold ?? set?.threshold ?? USUAL_THRESHOLD);
  if (options.off) await setClassifier(bridge, null);
  else if (runtimeFolder && model) await setClassifier(bridge, { runtimeFolder, model, threshold });
  else
    throw refuse(
      `${runtimeFolder ? "--model" : "--runtime"} is missing. Give --runtime FOLDER and --model MODEL, or --off.`,
    );
  printState(bridge, options);
}

export default function declare(parent: Command): void {
  const guard = parent
    .command("guard")
    .description("see and release mail, events and files that seem to give orders to an AI");
  bridgeCommandOf(guard, "state", "say how the guard is set, and how much it withholds", "", {
    isDefault: true,
  }).action(state);
  bridgeCommandOf(guard, "list", "list what is withheld, newest first")
    .option("--limit <count>", "at most this many (default: 50)")
    .action(list);
  bridgeCommandOf(
    guard,
    "show <id>",
    "fetch and print it, with its hidden text; for you, not for an agent",
  ).action(show);
  bridgeCommandOf(guard, "release <id>", "let agents read it").action(release);
  bridgeCommandOf(guard, "classifier", "also have a local model, such as Prompt Guard 2, check each text")
    .option("--runtime <folder>", "where you ran npm install @huggingface/transformers")
    .option("--model <model>", "a folder, or an id on the Hugging Face hub")
    .option("--threshold <probability>", "withhold from this on, up to 1 (default: 0.5)")
    .addOption(new Option("--off", "use none").conflicts(["runtime", "model", "threshold"]))
    .action(classifier);
}
