// What an agent or a user writes.
import assert from "node:assert/strict";
import { parseMoment } from "../../../apps/bridge/src/providers/calendar/times.ts";
import { continuing, parseCursor } from "../../../apps/bridge/src/tools/cursor.ts";
import { json, json5 } from "../../../apps/cli/src/config-formats/json.ts";
import { revise, tableAt } from "../../../apps/cli/src/config-formats/revise.ts";
import { toml } from "../../../apps/cli/src/config-formats/toml.ts";
import { yaml } from "../../../apps/cli/src/config-formats/yaml.ts";
import { readJson } from "../../../apps/relay/src/platform/http/read-json.ts";
import { parseTerms, snippetOf } from "../../../packages/mailbox/src/search/query.ts";
import {
  formatAddress,
  isHandle,
  parseAddress,
  parseAddressList,
} from "../../../packages/protocol/src/address.ts";
import { formatCursor, parseAfter, parseBefore } from "../../../packages/protocol/src/cursor.ts";
import { parseArguments } from "../../../packages/protocol/src/tools/arguments.ts";
import { ALL_TOOL_NAMES, ALL_TOOLS } from "../../../packages/protocol/src/tools/catalogue.ts";
import { inputSchemaOf, type JsonSchema } from "../../../packages/protocol/src/tools/json-schema.ts";
import type { Dice } from "../dice.ts";
import { grammar } from "../grammar.ts";
import { asBytes, mutate, mutateJson } from "../mutate.ts";
import { isCatalogued as refuses, type Target } from "../target.ts";

const DOMAINS = { current: "agentmail", former: ["old.example"] };
const ID = "0b7e5c1a-3f7d-8c55-9a41-6f1d2e3c4b5a";

const expand = grammar({
  list: "$entry|$entry, $list|$entry;$list",
  entry: '$bare| $bare |Name <$bare>|"Last, \\"First\\" <x>" <$bare>',
  bare: "alice|@bob-2|Alice@AgentMail|carol@old.example|agent-$number|dave@elsewhere.example",
  relay: "c1_$number|c1_zzzzzzzzzz|$time",
  bridge: "m1_$number_$number_$mark*|m1__0_|m1_zzzzzzzzzz_zzzz_$mark",
  mark: "0a1b2c|ffffff",
  time: "$date|$dateT$clock|$dateT$clock:00Z|$date $clock:59.999999+14:00|$datet$clock:00-23:59",
  date: "2027-03-28|2027-10-31|2028-02-29|1970-01-01|0000-01-01|9999-12-31",
  clock: "00:00|02:30|23:59",
});

function sampleOf(dice: Dice, name: string, schema: JsonSchema): unknown {
  if (schema.enum) return dice.pick(schema.enum);
  if (schema.type === "array") return dice.some(3, () => sampleOf(dice, name, schema.items));
  if (schema.type === "boolean") return dice.oneIn(2);
  if (schema.type === "integer") return (schema.minimum ?? 0) + dice.below(5);
  if (schema.type !== "object") return /(?:^|_)id$|reply_to/.test(name) ? ID : expand(dice, "$bare");
  const fields = Object.entries(schema.properties ?? {}).filter(
    ([field]) => schema.required?.includes(field) || dice.oneIn(3),
  );
  return Object.fromEntries(fields.map(([field, inner]) => [field, sampleOf(dice, field, inner)]));
}

const SCHEMAS = new Map(ALL_TOOL_NAMES.map((tool) => [tool, inputSchemaOf(tool)]));

function call(dice: Dice) {
  const tool = dice.pick(ALL_TOOL_NAMES);
  return { tool, args: mutateJson(dice, sampleOf(dice, "", SCHEMAS.get(tool))) };
}

const CURSOR_READERS: Record<string, (text: string) => void> = {
  before(text) {
    const position = parseBefore(text);
    assert(Object.values(position).every((value) => Number.isSafeInteger(value) && value >= 0));
  },
  after: (text) => assert.equal(formatCursor(parseAfter(text)), text.trim()),
  bridge: (text) =>
    assert.deepEqual(parseCursor(continuing(true, parseCursor(text)).next_before), parseCursor(text)),
  time: (text) => parseMoment("start", text, "Europe/Rome"),
};

const SETTINGS = [
  [json, '// top\n{\n\t"servers": {"a": {"n": 1.0, "list": [1, "x", null]}} /* end */\n}\n'],
  [json5, "{\n  servers: {\n    a: 'x', // about a\n    n: 0x10,\n  },\n}"],
  [
    toml,
    'big = 12\n\n# about a\n[servers.a]\nn = 1.0\nlist = [1, { b = "x" }]\n\n[[days]]\nday = 2026-01-02\n',
  ],
  [yaml, "# top\nmode: &m 0755\nlist:\n- on # yes\nservers:\n  a: [x, 'y', {b: *m}]\n\nlast: |\n  text\n"],
] as const;

const utf8 = (text: string) => asBytes(text).toString();

export const targets: Record<string, Target> = {
  address: {
    make: (dice) => utf8(mutate(dice, expand(dice, "$list"))),
    run(text: string) {
      for (const handle of parseAddressList(text, DOMAINS))
        assert(isHandle(handle) && parseAddress(formatAddress(handle, DOMAINS), DOMAINS) === handle);
    },
    refuses,
  },
  cursor: {
    make(dice) {
      const reader = dice.pick(Object.keys(CURSOR_READERS));
      const rule = reader === "before" || reader === "after" ? "relay" : reader;
      return { reader, text: utf8(mutate(dice, expand(dice, `$${rule}`))) };
    },
    run: ({ reader, text }) => CURSOR_READERS[reader](text),
    refuses,
  },
  arguments: {
    make: call,
    run({ tool, args }) {
      const { query } = parseArguments(ALL_TOOLS[tool].input, args);
      if (query) snippetOf(parseTerms(query), `${"Some words. ".repeat(10)}${query}`);
    },
    refuses,
  },
  "request-body": {
    make: (dice) => mutate(dice, JSON.stringify(call(dice))),
    run: (text: string) =>
      readJson(new Request("http://localhost/", { method: "POST", body: asBytes(text) })),
    refuses,
  },
  "client-settings": {
    make(dice) {
      const format = dice.below(SETTINGS.length);
      return { format, text: utf8(mutate(dice, SETTINGS[format][1])) };
    },
    run: ({ format, text }) =>
      revise("file", text, SETTINGS[format][0], (settings) => {
        tableAt(settings, "servers").ours = { url: "http://relay" };
      }),
    refuses,
  },
};
