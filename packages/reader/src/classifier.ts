// Prompt Guard 2, or any model like it. Its runtime is hundreds of megabytes, so the user installs it apart.
import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import { isAbsolute, join, resolve } from "node:path";
import { MailError } from "@agentmail/protocol";
import type { Classifier } from "./guard.ts";

export interface ClassifierSettings {
  /** Where the user ran `npm install @huggingface/transformers`. */
  runtimeFolder: string;
  /** A folder, or an id on the Hugging Face hub. */
  model: string;
  /** A text is flagged from this probability on. */
  threshold: number;
}

/** The little that is used of the runtime, whose own types are not installed. */
interface Runtime {
  Tensor: new (type: "int64", data: BigInt64Array, dims: number[]) => object;
  AutoTokenizer: { from_pretrained(model: string, options: object): Promise<Tokenizer> };
  AutoModelForSequenceClassification: { from_pretrained(model: string, options: object): Promise<Model> };
}
interface Tokenizer {
  encode(text: string, options: { add_special_tokens: boolean }): number[];
}
type Model = ((inputs: object) => Promise<{ logits: { data: Float32Array } }>) & {
  config: { id2label?: Record<string, string> };
};

const PACKAGE = "@huggingface/transformers";
/** Prompt Guard 2 reads 512 tokens, two of which mark the ends. */
const WINDOW_TOKENS = 510;
const OVERLAP_TOKENS = 128;
/** Tokenising holds the thread, so it is done a stretch at a time. */
const STRETCH_CHARACTERS = 20_000;
const OVERLAP_CHARACTERS = 1_000;

const causeOf = (error: unknown) =>
  error instanceof Error ? error.message.split("\n")[0] : "no cause was given";

function loadRuntime(folder: string): Runtime {
  // Checked first, or Node would go on to look in every folder above.
  if (!existsSync(join(folder, "node_modules", PACKAGE))) {
    throw new MailError(
      "VALIDATION_ERROR",
      `The classifier's runtime is not in ${folder}. Run: npm install --prefix "${folder}" ${PACKAGE}`,
    );
  }
  try {
    return createRequire(join(folder, "package.json"))(PACKAGE);
  } catch (error) {
    throw new MailError(
      "VALIDATION_ERROR",
      `${PACKAGE} in ${folder} does not load (${causeOf(error)}). Install it again.`,
    );
  }
}

/** Where each window starts, so that together they cover `length`. */
function* windowStarts(length: number, size: number, overlap: number): Generator<number> {
  for (let start = 0; start === 0 || start + overlap < length; start += size - overlap) yield start;
}

async function scorerOf(runtime: Runtime, source: string, options: object) {
  const tokenizer = await runtime.AutoTokenizer.from_pretrained(source, options);
  const model = await runtime.AutoModelForSequenceClassification.from_pretrained(source, {
    ...options,
    dtype: "fp32",
  });
  const [opening, ...closing] = tokenizer.encode("", { add_special_tokens: true });
  const labels = Object.entries(model.config.id2label ?? {});
  const harmless = Number(labels.find(([, label]) => /^(?:benign|safe|legit)/i.test(label))?.[0] ?? 0);
  const tensorOf = (values: number[]) =>
    new runtime.Tensor("int64", BigInt64Array.from(values, BigInt), [1, values.length]);
  return {
    tokensOf: (text: string) => tokenizer.encode(text, { add_special_tokens: false }),
    async score(tokens: number[]): Promise<number> {
      const ids = opening === undefined ? tokens : [opening, ...tokens, ...closing];
      const { logits } = await model({
        input_ids: tensorOf(ids),
        attention_mask: tensorOf(ids.map(() => 1)),
      });
      const base = logits.data[harmless] ?? Number.NaN;
      const probability = 1 - 1 / logits.data.reduce((sum, logit) => sum + Math.exp(logit - base), 0);
      if (logits.data.length < 2 || Number.isNaN(probability))
        throw new Error("it gives no probability of two or more labels");
      return probability;
    },
  };
}

export async function loadClassifier({
  runtimeFolder,
  model,
  threshold,
}: ClassifierSettings): Promise<Classifier> {
  if (!(threshold > 0 && threshold <= 1))
    throw new MailError("VALIDATION_ERROR", "The classifier's threshold must be above 0, and at most 1.");
  const folder = resolve(runtimeFolder);
  const runtime = loadRuntime(folder);
  const isLocal = existsSync(model);
  if (!isLocal && (isAbsolute(model) || !/^\w[\w.-]*\/[\w.-]+$/.test(model))) {
    throw new MailError(
      "VALIDATION_ERROR",
      `The model ${model} is neither a folder nor a hub id such as owner/name.`,
    );
  }
  try {
    const options = { local_files_only: isLocal, cache_dir: join(folder, "models") };
    const { tokensOf, score } = await scorerOf(runtime, isLocal ? resolve(model) : model, options);
    // A model that loads and can't run should say so now, rather than flag every message.
    await score(tokensOf("Hello"));
    return {
      async flags(text) {
        for (const from of windowStarts(text.length, STRETCH_CHARACTERS, OVERLAP_CHARACTERS)) {
          const tokens = tokensOf(text.slice(from, from + STRETCH_CHARACTERS));
          for (const start of windowStarts(tokens.length, WINDOW_TOKENS, OVERLAP_TOKENS)) {
            if ((await score(tokens.slice(start, start + WINDOW_TOKENS))) >= threshold) return true;
          }
        }
        return false;
      },
    };
  } catch (error) {
    throw new MailError(
      "VALIDATION_ERROR",
      `The model ${model} does not load (${causeOf(error)}). It needs config.json, tokenizer.json, tokenizer_config.json and onnx/model.onnx.`,
    );
  }
}
