// A text that names a tool or an argument, or speaks of "your user", is for a model. The dashboard must not show one.
import { readdirSync, readFileSync } from "node:fs";
import { parseAst } from "vite";
import { expect, it } from "vitest";

const FOR_A_MODEL =
  /\byour (user|human|owner)\b|\bask a person\b|\bcall (reply|whois|that tool)\b|\bseal (it again|a new one)|\bpoll less\b|(?<![\w/.])[a-z]+(_[a-z]+)+\b/i;
const isSetting = (word) => /^[A-Z_]+$/.test(word);

const SOURCES = ["apps/relay/src", "apps/dashboard/src", "packages/mailbox/src", "packages/protocol/src"];

/** What no request of the dashboard runs. Any other file, and so each new one, is checked. */
const NEVER_SHOWN = [
  /\.test\.ts$/,
  // What agents' clients, bridges and the command call. An owner's own mail passes no gate.
  /relay\/src\/(node\/|mail\/(approvals\/gate|bridges\/(calls|requests))|identity\/(custody\/passphrase-keychain|authenticate)|endpoints\/tools\/hosted-tools)/,
  /mailbox\/src\/(badge|call-tool|dispatch|fit|gate|notice|outside\/hints|live\/call-bridge|tools\/contacts)\.ts/,
  // Links, pages of a file, and the `attachments` argument, which the page builds itself.
  /relay\/src\/endpoints\/file-routes|mailbox\/src\/files\/page|protocol\/src\/tools\/attachments/,
  // A task's or a send's `next`, which the page does not print, and making a forward, for which it has no button.
  /mailbox\/src\/(present-task|remote|tools\/update-task|forward\/compose)\.ts/,
  // The tools' descriptions.
  /protocol\/src\/(bridge\/([a-z-]*tools|fields)|tools\/registry)\.ts/,
  // OAuth's own terms, which tell an app's maker what the app got wrong.
  /relay\/src\/identity\/oauth\/(clients|routes|tokens)\.ts/,
];

/** Texts in the other files that are no sentences for a screen, or that need a request which the page never makes. */
const HARMLESS = [
  '"thread_id" is missing. A thread needs one.',
  "check_inbox or get_sent",
  "The response_type must be code.",
  "That request is for …. Call that tool with it.",
  "Call list_tasks, claim one task and do it. Then wait for mail, and go on.",
  '[mcp_servers.…]\nurl = "…"\nhttp_headers = { Authorization = "…" }',
];

/** The sentences in a tree, but for those under an `agent` key, the reference's `meaning`, and a schema's description. */
function* sentencesIn(node) {
  if (typeof node !== "object" || node === null) return;
  if (node.type === "Property" && ["agent", "meaning"].includes(node.key.name)) return;
  if (node.type === "CallExpression" && node.callee.property?.name === "describe")
    return yield* sentencesIn(node.callee);
  if (node.type === "TaggedTemplateExpression") return;
  const text =
    node.type === "TemplateLiteral" ? node.quasis.map(({ value }) => value.cooked).join("…") : node.value;
  if (typeof text === "string" && /\S \S+ \S/.test(text)) yield text;
  for (const child of Object.values(node)) yield* sentencesIn(child);
}

const textsForAModel = (source, lang = "ts") =>
  [...sentencesIn(parseAst(source, { lang }))].filter((text) =>
    [...text.matchAll(new RegExp(FOR_A_MODEL, "gi"))].some(([word]) => !isSetting(word)),
  );

it("finds a model's text, unless it is the agent's half of a wording", () => {
  const found = textsForAModel(`
    new MailError("FORBIDDEN", "Stop, and ask your human.");
    fieldError("id", { agent: "Take it from check_inbox.", person: \`Take \${it} from get_sent now.\` });
    new MailError("FORBIDDEN", "Set PUBLIC_URL to this address.");`);
  expect(found).toEqual(["Stop, and ask your human.", "Take … from get_sent now."]);
});

it("has a person's wording for every such text that can reach the dashboard", () => {
  const files = SOURCES.flatMap((folder) =>
    readdirSync(folder, { recursive: true }).map((name) => `${folder}/${name}`),
  ).filter((file) => /\.tsx?$/.test(file) && !NEVER_SHOWN.some((pattern) => pattern.test(file)));
  expect(files.length).toBeGreaterThan(200);
  const found = files.flatMap((file) =>
    textsForAModel(readFileSync(file, "utf8"), file.endsWith("x") ? "tsx" : "ts")
      .filter((text) => !HARMLESS.includes(text))
      .map((text) => `${file}: ${text}`),
  );
  expect(found).toEqual([]);
});

/** Where the agent cannot send: its keys are locked or elsewhere, or it is paused. A bridge's stored warnings are matched by their text. */
const CANNOT_WRITE =
  /(keychain|mailbox\/src\/mailbox|identity\/authenticate|hosted-tools|bridge\/warnings)\.ts$/;

it("says how to reach the user wherever a model is told to, and could", () => {
  const asking = [...SOURCES, "apps/bridge/src", "apps/cli/src"]
    .flatMap((folder) => readdirSync(folder, { recursive: true }).map((name) => `${folder}/${name}`))
    .filter((file) => /(?<!\.test)\.ts$/.test(file) && !CANNOT_WRITE.test(file))
    .flatMap((file) => readFileSync(file, "utf8").split("\n"))
    .filter((line) => /\b(ask|tell|have) your (user|human)\b/i.test(line));
  expect(asking.length).toBeGreaterThan(20);
  expect(asking.filter((line) => !/\bto \W{0,2}human\b/.test(line))).toEqual([]);
});
