// Bundles the command, the library and the dashboard into dist/.
import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import { build } from "esbuild";
import { build as buildPage } from "vite";
import { buildClient } from "./build-client.mjs";

const DASHBOARD = "apps/dashboard";

rmSync("dist", { recursive: true, force: true });

/**
 * A library that imports zod whole brings its messages in every language, which each command would then parse.
 * @type {import("esbuild").Plugin}
 */
const zodInEnglish = {
  name: "zod-in-english",
  setup: (bundle) =>
    bundle.onLoad({ filter: /[/\\]zod[/\\]v4[/\\]locales[/\\]index\.js$/ }, () => ({
      contents: 'export { default as en } from "./en.js";',
    })),
};

const { metafile } = await build({
  entryPoints: {
    agentmail: "apps/cli/src/main.ts",
    command: "apps/cli/src/command.ts",
    "argon2-worker": "apps/relay/src/node/argon2-worker.ts",
    "reader-worker": "packages/reader/src/reader-worker.ts",
  },
  outdir: "dist",
  bundle: true,
  splitting: true,
  format: "esm",
  platform: "node",
  target: "node20.19",
  // They load WebAssembly or native code from their own folders.
  external: ["@electric-sql/pglite", "@napi-rs/keyring", "libsql"],
  // Bundled CommonJS packages call require for Node's own modules.
  banner: {
    js: 'import { createRequire as requireFrom } from "node:module"; const require = requireFrom(import.meta.url);',
  },
  plugins: [zodInEnglish],
  metafile: true,
  logLevel: "warning",
});

const inputs = [...Object.keys(metafile.inputs), ...(await buildClient([zodInEnglish]))];
/** @returns {import("vite").Plugin} */
const recordInputs = () => ({
  name: "record-inputs",
  generateBundle(_, files) {
    for (const file of Object.values(files)) {
      const paths = file.type === "chunk" ? file.moduleIds : file.originalFileNames;
      inputs.push(...paths.map((path) => relative(".", resolve(DASHBOARD, path)).replaceAll("\\", "/")));
    }
  },
});

// Vite follows this variable, and the dashboard is always built for users.
process.env.NODE_ENV = "production";
await buildPage({
  configFile: false,
  root: DASHBOARD,
  logLevel: "warn",
  plugins: [recordInputs()],
  worker: { format: "es", plugins: () => [recordInputs()] },
  build: {
    outDir: resolve("dist/dashboard"),
    emptyOutDir: true,
    // The content security policy takes no data: URLs.
    assetsInlineLimit: 0,
    modulePreload: { polyfill: false },
    // "use client" means nothing to a page that is rendered only in the browser.
    rolldownOptions: { checks: { moduleLevelDirective: false, pluginTimings: false } },
  },
});

await build({
  entryPoints: [`${DASHBOARD}/service-worker/service-worker.ts`],
  outdir: "dist/dashboard",
  bundle: true,
  logLevel: "warning",
});

// The bundled packages' licences ask that their text travel with the code.
const bundled = inputs.flatMap((path) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? []);
const notices = [...new Set(bundled)].sort().map((folder) => {
  const { name, version, license } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
  const file = readdirSync(folder).find((entry) => /^(un)?licen[cs]e/i.test(entry));
  return `${name} ${version} (${license})\n\n${file ? readFileSync(join(folder, file), "utf8") : ""}`;
});
writeFileSync("dist/THIRD-PARTY-LICENSES.txt", notices.join(`\n${"-".repeat(80)}\n`));
