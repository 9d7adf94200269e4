import { expect, it } from "vitest";
import { GATE } from "../bridge/fields.ts";
import { TOOLSETS } from "../bridge/names.ts";
import { bridgeToolsOf } from "../bridge/tools.ts";
import { ERROR_CATALOGUE } from "../errors.ts";
import { ALL_TOOLS } from "./catalogue.ts";
import { inputSchemaOf, resultSchemaOf } from "./json-schema.ts";
import { TOOL_NAMES } from "./registry.ts";

const table = (head, rows) =>
  [head, head.map(() => "---"), ...rows].map((cells) => `| ${cells.join(" | ")} |`).join("\n");

function fieldsOf({ properties, required, anyOf }) {
  if (anyOf) return anyOf.map(fieldsOf).join("`, or `");
  return Object.entries(properties)
    .filter(([name]) => name !== "_inbox")
    .map(
      ([name, { items }]) =>
        `${name}${required.includes(name) ? "" : "?"}${items?.properties ? `[${fieldsOf(items)}]` : ""}`,
    )
    .join(", ");
}

const APPROVAL_RESULT = fieldsOf(resultSchemaOf("send_mail"));

/** `shared` names the arguments that the page describes once, for all its tools. */
function section(name, shared = []) {
  const { properties, required = [] } = inputSchemaOf(name);
  const own = Object.entries(properties).filter(([argument]) => !shared.includes(argument));
  const rows = own.map(([argument, schema]) => [
    `\`${argument}\``,
    schema.maximum
      ? `${schema.type}, ${schema.minimum} to ${schema.maximum}`
      : (schema.enum?.join(", ") ?? schema.type),
    required.includes(argument) ? "required" : String(schema.default ?? ""),
    schema.description ?? "",
  ]);
  return [
    `## ${name}`,
    ALL_TOOLS[name].description,
    rows.length > 0 ? table(["argument", "type", "default", "meaning"], rows) : "No arguments.",
    `Result: \`${fieldsOf(resultSchemaOf(name))}\``,
  ];
}

/** Leaves out what the top of the page says, and checks that it holds for this tool. */
function bridgeSection(name) {
  const { properties } = inputSchemaOf(name);
  const [heading, description, args, result] = section(name, ["account_id", "before", "request_id"]);
  const needsApproval = description.includes(GATE);
  expect(properties, name).toHaveProperty("account_id");
  expect("before" in properties, name).toBe(result.includes("next_before"));
  const isGated = needsApproval || name === "move_messages";
  expect("request_id" in properties, name).toBe(isGated);
  expect(result.includes(APPROVAL_RESULT), name).toBe(isGated);
  return [
    heading,
    description.replace(GATE, "**Needs approval.**"),
    ...(args.startsWith("|") ? [args] : []),
    ...(needsApproval ? [] : [isGated ? result.replace(/, or .*/, "") : result]),
  ];
}

it("docs/reference/tool-reference.md matches the registry", async () => {
  const errors = Object.entries(ERROR_CATALOGUE).map(([code, { status, meaning }]) => [
    `\`${code}\``,
    status,
    meaning,
  ]);
  const page = [
    "# Tool reference",
    "Generated from the tool registry by `npm run docs`. [Using the tools](tools.md) explains what they share, and [Approvals](approvals.md#for-agents) the results of a call that is held.",
    ...TOOL_NAMES.flatMap((name) => section(name)),
    "## Errors",
    table(["code", "HTTP status", "meaning"], errors),
  ];
  await expect(`${page.join("\n\n")}\n`).toMatchFileSnapshot("../../../../docs/reference/tool-reference.md");
});

it("docs/reference/bridge-tools.md matches the registry", async () => {
  const toolsets = TOOLSETS.map((toolset) => [
    `\`${toolset}\``,
    bridgeToolsOf([toolset])
      .map((name) => `[${name}](#${name})`)
      .join(", "),
  ]);
  const page = [
    "# Bridge tools",
    "Generated from the tool registry by `npm run docs`. [The bridge](bridge.md#for-agents) explains what they share.",
    [
      "- Every tool takes `account_id`, an integer from `list_accounts`. The default is the first mail account.",
      "- A tool whose result has `next_before` takes it as `before`, for the next page.",
      `- A tool that needs approval is carried out when the owner approves. For the outcome, [repeat the call](approvals.md#for-agents) with its \`request_id\`. The result is \`${APPROVAL_RESULT}\`.`,
    ].join("\n"),
    table(["toolset", "tools"], toolsets),
    ...bridgeToolsOf(TOOLSETS).flatMap(bridgeSection),
  ];
  await expect(`${page.join("\n\n")}\n`).toMatchFileSnapshot("../../../../docs/reference/bridge-tools.md");
});
