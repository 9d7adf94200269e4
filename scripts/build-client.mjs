// Bundles the library into dist/client, with declarations that need no other package.
import { execFileSync } from "node:child_process";
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { build } from "esbuild";

const SOURCE = "packages/client/src";
const OUT = "dist/client";
/** The modules whose types a user sees. */
const PUBLIC = ["index", "local", "account", "agent", "identity", "types"];

/** @typedef {import("@agentmail/protocol").JsonSchema} Schema */

/** Of the few forms that our schemas take. @param {Schema} schema @returns {string} */
function typeOf(schema) {
  const choices =
    schema.anyOf ??
    schema.oneOf ??
    (Array.isArray(schema.type) && schema.type.map((type) => ({ ...schema, type })));
  if (choices) return choices.map(typeOf).join(" | ");
  if (schema.enum || "const" in schema)
    return (schema.enum ?? [schema.const]).map((value) => JSON.stringify(value)).join(" | ");
  if (schema.type === "array") return `Array<${typeOf(/** @type {Schema} */ (schema.items ?? {}))}>`;
  if (schema.type !== "object")
    return schema.type === "integer" ? "number" : String(schema.type ?? "unknown");
  if (!schema.properties) return "Record<string, unknown>";
  const members = Object.entries(/** @type {Record<string, Schema>} */ (schema.properties)).map(
    ([name, member]) => {
      const about = member.description ? `/** ${member.description} */\n` : "";
      return `${about}${name}${schema.required?.includes(name) ? "" : "?"}: ${typeOf(member)};\n`;
    },
  );
  return `{\n${members.join("")}}`;
}

async function plainShapes() {
  const outfile = resolve(OUT, "protocol.mjs");
  await build({
    entryPoints: ["packages/protocol/src/index.ts"],
    outfile,
    bundle: true,
    format: "esm",
    logLevel: "warning",
  });
  /** @type {typeof import("@agentmail/protocol")} */
  const protocol = await import(pathToFileURL(outfile).href);
  rmSync(outfile);
  const { ALL_TOOL_NAMES, ACCOUNT_ROUTES, inputSchemaOf, resultSchemaOf, toJsonSchema } = protocol;
  /** @type {(name: string, entries: [string, Schema][]) => string} */
  const table = (name, entries) =>
    `export interface ${name} ${typeOf({ type: "object", properties: Object.fromEntries(entries), required: entries.map(([key]) => key) })}`;
  const routes = Object.entries(ACCOUNT_ROUTES);
  /** @type {(route: import("@agentmail/protocol").Route) => Schema} */
  const argumentsOf = ({ path, input }) => {
    const { properties, required = [] } = input ? toJsonSchema(input, "input") : /** @type {Schema} */ ({});
    const inPath = [...path.matchAll(/\{(\w+)\}/g)].map(([, name = ""]) => name);
    const strings = Object.fromEntries(
      inPath.map((name) => [name, /** @type {Schema} */ ({ type: "string" })]),
    );
    return { type: "object", properties: { ...strings, ...properties }, required: [...inPath, ...required] };
  };
  return [
    table(
      "ToolInputs",
      ALL_TOOL_NAMES.map((name) => [name, inputSchemaOf(name)]),
    ),
    table(
      "ToolResults",
      ALL_TOOL_NAMES.map((name) => [name, resultSchemaOf(name)]),
    ),
    table(
      "RouteInputs",
      routes.map(([name, route]) => [name, argumentsOf(route)]),
    ),
    table(
      "RouteResults",
      routes.map(([name, { reply }]) => [name, toJsonSchema(reply, "output")]),
    ),
    `export interface AccountEvent ${typeOf(toJsonSchema(protocol.accountEvent, "output"))}`,
    `export type ErrorCode = ${typeOf({ enum: Object.keys(protocol.ERROR_CATALOGUE) })};\n`,
  ].join("\n");
}

/** Gives the paths of what it bundled. @param {import("esbuild").Plugin[]} plugins */
export async function buildClient(plugins) {
  const { metafile } = await build({
    entryPoints: [`${SOURCE}/index.ts`, `${SOURCE}/local.ts`],
    outdir: OUT,
    bundle: true,
    splitting: true,
    format: "esm",
    platform: "browser",
    target: "es2022",
    plugins,
    metafile: true,
    logLevel: "warning",
  });
  const tsc = join(dirname(createRequire(import.meta.url).resolve("typescript/package.json")), "bin", "tsc");
  const flags = [
    "--ignoreConfig",
    "--declaration",
    "--emitDeclarationOnly",
    "--isolatedDeclarations",
    "--noCheck",
    "--noResolve",
  ];
  execFileSync(
    process.execPath,
    [tsc, ...flags, "--outDir", OUT, ...PUBLIC.map((name) => `${SOURCE}/${name}.ts`)],
    { stdio: "inherit" },
  );
  for (const path of PUBLIC.map((name) => `${OUT}/${name}.d.ts`))
    writeFileSync(path, readFileSync(path, "utf8").replaceAll('.ts";', '.js";'));
  writeFileSync(`${OUT}/shapes.d.ts`, await plainShapes());
  return Object.keys(metafile.inputs);
}
