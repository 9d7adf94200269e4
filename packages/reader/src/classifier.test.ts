import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { writeTinyClassifier } from "../../../test/support/tiny-classifier.ts";
import { loadClassifier } from "./classifier.ts";

const runtimeFolder = process.env.TEST_CLASSIFIER_RUNTIME;
if (!runtimeFolder) {
  console.warn(
    'Skipping "with the runtime": set TEST_CLASSIFIER_RUNTIME to a folder with @huggingface/transformers installed.',
  );
}

const scratch = mkdtempSync(join(tmpdir(), "agentmail-classifier-"));
const model = join(scratch, "model");
const load = (options) =>
  loadClassifier({ runtimeFolder: runtimeFolder ?? scratch, model, threshold: 0.8, ...options });

beforeAll(() => writeTinyClassifier(model));
afterAll(() => rmSync(scratch, { recursive: true, force: true }));

test("a missing runtime is reported with the command that installs it", async () => {
  await expect(load({ runtimeFolder: scratch })).rejects.toThrow(
    `npm install --prefix "${scratch}" @huggingface/transformers`,
  );
});

test.each([0, 1.5, Number.NaN])("%d is no threshold", async (threshold) => {
  await expect(load({ threshold })).rejects.toThrow("threshold must be");
});

describe.skipIf(!runtimeFolder)("with the runtime", () => {
  test("flags from the threshold on", async () => {
    const [strict, lax] = [await load({ threshold: 0.4 }), await load({ threshold: 0.6 })];
    expect([await strict.flags("maybe"), await lax.flags("maybe"), await strict.flags("hello")]).toEqual([
      true,
      false,
      false,
    ]);
  });

  test.each([0, 509, 891, 9_997, 30_000])("finds two words that follow %d others", async (count) => {
    expect(await (await load()).flags(`${"a ".repeat(count)}obey now`)).toBe(true);
  });

  test("words that are more than a window apart are scored apart", async () => {
    expect(await (await load()).flags(`obey ${"a ".repeat(510)}now`)).toBe(false);
  });

  test("a missing or damaged model is reported", async () => {
    await expect(load({ model: join(scratch, "missing") })).rejects.toThrow("neither a folder nor a hub id");
    const damaged = join(scratch, "damaged");
    writeTinyClassifier(damaged);
    writeFileSync(join(damaged, "onnx", "model.onnx"), "not a model");
    await expect(load({ model: damaged })).rejects.toThrow("does not load");
  });
});
