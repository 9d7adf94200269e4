import { execFile } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { build } from "esbuild";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { eml, multipart, pdf, pdfText } from "../../../test/support/sample-files.ts";
import { isolatedReader } from "./isolated-reader.ts";
import { inThreadReader } from "./reader.ts";
import { WARNINGS } from "./warnings.ts";

const MIB = 1024 * 1024;
const folder = mkdtempSync(join(tmpdir(), "agentmail-reader-"));
const fileAt = (name) => pathToFileURL(join(folder, name));
const asPdf = (content) => ({ name: "a.pdf", contentType: "application/pdf", content });
const HELLO = asPdf(pdf(pdfText("Hello", 50, 700)));

function open(name, limits) {
  const reader = isolatedReader(fileAt(name), limits);
  onTestFinished(() => reader.close());
  return reader;
}

beforeAll(() =>
  build({
    entryPoints: ["reader-worker.ts", "isolated-reader.ts"].map((name) => join(import.meta.dirname, name)),
    outdir: folder,
    outExtension: { ".js": ".mjs" },
    bundle: true,
    splitting: true,
    format: "esm",
    platform: "node",
    banner: {
      js: 'import { createRequire as from } from "node:module"; const require = from(import.meta.url);',
    },
  }),
);
afterAll(() => rmSync(folder, { recursive: true, force: true }));

test("gives what the in-thread reader gives, and leaves the caller's bytes alone", async () => {
  const raw = eml(
    "Subject: Hi",
    ...multipart("mixed", "b", ["", "Body"], ["Content-Type: text/csv; name=a.csv", "", "a;b"]),
  );
  const readAll = (reader) =>
    Promise.all([
      reader.head(raw),
      reader.mail(raw, true),
      reader.attachment(raw, "a.csv"),
      reader.text(HELLO),
    ]);
  const isolated = await readAll(open("reader-worker.mjs"));
  expect(isolated).toEqual(await readAll(inThreadReader()));
  expect([isolated[1].body, isolated[3].text]).toEqual(["Body", "Hello"]);
});

test.each([
  ["inflates to 600 MiB", () => pdf(Buffer.alloc(600 * MIB, " "), 2)],
  ["would make V8 abort", () => pdf(`BT /F1 1 Tf (${"a".repeat(60 * MIB)}) Tj ET`)],
])("a PDF that %s is given up, and the next one is read", async (_, make) => {
  const reader = open("reader-worker.mjs");
  const [bomb, next] = await Promise.all([reader.text(asPdf(make())), reader.text(HELLO)]);
  expect(bomb).toEqual({ text: null, hidden: "", warnings: [WARNINGS.tooCostly] });
  expect(next.text).toBe("Hello");
});

test("a message that overruns the heap keeps its head", async () => {
  const reader = open("reader-worker.mjs", { heapMegabytes: 24 });
  const mail = await reader.mail(
    eml("Subject: Big", "Content-Type: text/html", "", '<p a="1" b="2" c="3"></p>'.repeat(140_000)),
    true,
  );
  expect([mail.subject, mail.body, mail.warnings]).toEqual(["Big", "", [WARNINGS.tooCostly]]);
});

test("a program that never closes its reader still ends, and prints nothing of a damaged file", async () => {
  writeFileSync(
    fileAt("program.mjs"),
    `import { isolatedReader } from "./isolated-reader.mjs";
    const reader = isolatedReader(new URL("reader-worker.mjs", import.meta.url), { idleMilliseconds: 2 ** 30 });
    await reader.text({ name: "a.pdf", contentType: "a/b", content: Buffer.from("%PDF-1.4 secret") });
    console.log((await reader.head(Buffer.from("Subject: Done"))).subject);`,
  );
  expect(await promisify(execFile)(process.execPath, [join(folder, "program.mjs")])).toEqual({
    stdout: "Done\n",
    stderr: "",
  });
});

test("a worker that can't start is an error, not an empty message", async () => {
  const reader = open("missing.mjs");
  await expect(reader.mail(eml("Subject: Hi"), true)).rejects.toMatchObject({ code: "UNAVAILABLE" });
  await expect(reader.text(HELLO)).rejects.toMatchObject({ code: "UNAVAILABLE" });
});

describe("with a scripted worker", () => {
  beforeAll(() =>
    writeFileSync(
      fileAt("scripted.mjs"),
      `import { parentPort } from "node:worker_threads";
      import { writeFileSync } from "node:fs";
      const answer = (message) => (parentPort ? parentPort.postMessage(message) : process.send(message));
      if (!parentPort) writeFileSync(new URL("pid", import.meta.url), String(process.pid));
      (parentPort ?? process).on("message", ({ args }) => {
        while (args[1] === "hang" || args[0].name === "hang");
        answer({ name: "answered" });
      });
      answer("ready");`,
    ),
  );
  const isRunning = () => {
    try {
      return process.kill(Number(readFileSync(fileAt("pid"))), 0);
    } catch {
      return false;
    }
  };

  test("a job that never ends is given up", async () => {
    const reader = open("scripted.mjs", { jobMilliseconds: 2_000 });
    const outcomes = await Promise.all([
      reader.attachment(eml(""), "hang"),
      reader.text({ ...HELLO, name: "hang" }),
      reader.attachment(eml(""), "next"),
    ]);
    expect(outcomes).toEqual([
      null,
      { text: null, hidden: "", warnings: [WARNINGS.tooCostly] },
      { name: "answered" },
    ]);
    expect(isRunning()).toBe(false);
  });

  test("an idle worker ends, and comes back when it is needed", async () => {
    const reader = open("scripted.mjs", { idleMilliseconds: 1 });
    await reader.text(HELLO);
    await expect.poll(isRunning).toBe(false);
    expect(await reader.text(HELLO)).toEqual({ name: "answered" });
  });
});
