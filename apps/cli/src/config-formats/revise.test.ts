import fc from "fast-check";
import { expect, it } from "vitest";
import { json, json5 } from "./json.ts";
import { revise, tableAt } from "./revise.ts";
import { toml } from "./toml.ts";
import { yaml } from "./yaml.ts";

const add = (settings) => {
  tableAt(settings, "servers").ours = { url: "http://relay" };
};
const remove = (settings) => {
  delete settings.servers.ours;
};

it.each([
  [
    json,
    '// top\n{\n\t"servers": {\n\t\t"a": {"n":1.0} // about a\n\t\t// "old": {}\n\t}, /* end */\n}\n',
    '// top\n{\n\t"servers": {\n\t\t"a": {"n":1.0}, // about a\n\t\t// "old": {}\n\t\t"ours": {\n\t\t\t"url": "http://relay"\n\t\t}\n\t}, /* end */\n}\n',
  ],
  [
    json5,
    "{\n  servers: {\n    a: 'x', // about a\n  },\n}",
    '{\n  servers: {\n    a: \'x\', // about a\n    "ours": {\n      "url": "http://relay"\n    },\n  },\n}',
  ],
  [
    toml,
    'big = 9007199254740993\n\n# about a\n[servers.a]\nn = 1.0 # one\n\n[projects."/a b"]\nday = 2026-01-02\n',
    'big = 9007199254740993\n\n# about a\n[servers.a]\nn = 1.0 # one\n\n[projects."/a b"]\nday = 2026-01-02\n\n[servers.ours]\nurl = "http://relay"\n',
  ],
  [toml, "servers = { a = 1 } # inline\n", 'servers = { a = 1, ours = { url = "http://relay" } } # inline\n'],
  [
    yaml,
    "# top\nmode: 0755\nlist:\n- on # yes\nservers:\n  a: [x, 'y']\n\nlast: 1e3\n",
    "# top\nmode: 0755\nlist:\n- on # yes\nservers:\n  a: [x, 'y']\n  ours:\n    url: http://relay\n\nlast: 1e3\n",
  ],
])("adds to $name and takes out again, leaving every other byte (%#)", (format, before, after) => {
  expect(revise("file", before, format, add)).toBe(after);
  expect(revise("file", after, format, add)).toBe(after);
  expect(revise("file", after, format, remove)).toBe(before);
});

it.each([
  [
    json,
    ["", " \n", "// note", "{}", '{"servers":null}', '{"servers":{/* note */}}', '{"servers":{// note\n}}'],
  ],
  [toml, ["", "# note", "[servers] # note", "servers.a.n = 1 # note", "[servers.ours]\nurl = 'old' # note"]],
  [
    yaml,
    ["", "# note\n", "---\n# note\n", "servers:\n", "servers: {} # note\n", "servers: # note\nnext: 1\n"],
  ],
])("fills an empty or sparse $name file", (format, texts) => {
  for (const text of texts) {
    const revised = revise("file", text, format, add);
    expect(format.parse(revised).servers.ours).toEqual({ url: "http://relay" });
    expect(revised.includes("note"), revised).toBe(text.includes("note"));
  }
});

it.each([
  [
    toml,
    '# 1\n[servers.ours]\nurl = """\n[x]\n"""\n# 2\n[servers.ours.headers]\na = 1\n\n# 3\n[servers.b]\n# 4\n',
  ],
  [toml, "[servers.ours]\n# 1\nurl = 1\n# 2\n# 3\n\n# 4\n"],
  [toml, "[servers]\n# 1\nours.url = 1\n# 2\nours.on = 1\n# 3\nb = 1 # 4\n"],
  [yaml, "servers:\n  a: 1\n  # 1\n  ours:\n    url: old\n    # 2\n  # 3\n  b: 1 # 4\n"],
  [yaml, "servers:\n  # 1\n  ours:\n    # 2\n    url: old\n    # 3\n# 4\nnext: 1\n"],
])("keeps the comments around what it takes out of $name (%#)", (format, text) => {
  const replace = (settings) => {
    settings.servers.ours = { command: "node", args: ["proxy"] };
  };
  for (const change of [remove, replace]) {
    expect(revise("file", text, format, change).match(/# \d/g).sort()).toEqual(["# 1", "# 2", "# 3", "# 4"]);
  }
});

it.each([
  [yaml, "token: *hunter2\n", "not valid YAML"],
  [json, '{\n"token": "hunter2" "b": 1}', "not valid JSON (line 2)"],
  [json, "{token: 'hunter2'}", "not valid JSON (line 1)"],
  [json, '["hunter2"]', "not a set of named settings"],
  [json, '{"servers": ["hunter2"]}', '"servers" is not a set'],
  [toml, 'a = 1\ntoken = "hunter2', "not valid TOML (line 2)"],
  [yaml, "a: 1\ntoken: hunter2: [", "not valid YAML (line 2)"],
  [yaml, "servers: &shared {token: hunter2}\nother: *shared\nservers: 1", "not valid YAML (line 3)"],
  [yaml, "other: &shared {token: hunter2}\nservers: *shared\n", "cannot be edited safely"],
])("refuses what it cannot read in $name, and quotes none of it (%#)", (format, text, cause) => {
  expect(() => revise("file", text, format, add)).toThrow(cause);
  expect(() => revise("file", text, format, add)).not.toThrow("hunter2");
});

it("turns any JSON into any other, however it is laid out", () => {
  const key = fc.constantFrom("a", "b", "c d", "//");
  const { table } = fc.letrec((tie) => ({
    table: fc.dictionary(key, tie("value"), { noNullPrototype: true }),
    value: fc.oneof(
      { maxDepth: 3 },
      fc.constantFrom(1, null, "/* , }"),
      fc.array(tie("value"), { maxLength: 4 }),
      tie("table"),
    ),
  }));
  fc.assert(
    fc.property(
      table,
      table,
      fc.constantFrom(0, 2, "\t"),
      fc.boolean(),
      (before, after, indent, commented) => {
        const text = JSON.stringify(before, null, indent).replaceAll(
          "\n",
          commented ? " // note, }\n" : "\n",
        );
        expect(json.parse(json.rewrite(text, before, after))).toEqual(after);
      },
    ),
    { numRuns: 300 },
  );
});

it("refuses a long line of YAML that is all errors, and names the line", () => {
  expect(() => revise("file", `a: 1\n${"]".repeat(120_000)}`, yaml, add)).toThrow("not valid YAML (line 2)");
});

it("reads plain JSON without the slower parser, which cannot follow this much nesting", () => {
  const text = `{"kept":1,"deep":${"[".repeat(50_000)}${"]".repeat(50_000)}}`;
  expect(json.parse(text).kept).toBe(1);
});
