// An app's folders are its wings, and imports between them, of types too, run one way.
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join, sep } from "node:path";
import { expect, it } from "vitest";

/** From the top down. A wing may import those after it. "." stands for the files that lie in `src` itself. */
const WINGS = {
  "apps/relay/src": "node workers . operator endpoints owner mail identity platform",
  "apps/bridge/src": ". admin automation tools actions knowledge mail core store providers platform",
};

const RELATIVE_IMPORT = /\b(?:from|import)\s*\(?\s*"(\.[^"]*)"/g;

const wingOf = (path) => (path.includes(sep) ? path.split(sep)[0] : ".");

it.each(Object.entries(WINGS))("%s has only its wings, and none imports from one above it", (root, list) => {
  const wings = list.split(" ");
  const rankOf = (path) => wings.indexOf(wingOf(path));
  const files = readdirSync(root, { recursive: true }).filter((file) => /(?<!\.test)\.tsx?$/.test(file));
  expect(new Set(files.map(wingOf))).toEqual(new Set(wings));

  const upward = files.flatMap((file) =>
    [...readFileSync(join(root, file), "utf8").matchAll(RELATIVE_IMPORT)]
      .map(([, specifier]) => join(dirname(file), specifier))
      .filter((target) => wingOf(target) !== ".." && rankOf(target) < rankOf(file))
      .map((target) => `${file} imports ${target}`),
  );
  expect(upward).toEqual([]);
});
