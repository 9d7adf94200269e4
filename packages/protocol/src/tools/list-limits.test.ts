// Every schema of a request is found among the package's exports, so a new one is held to these at once.
import { describe, expect, it } from "vitest";
import * as z from "zod";
import * as protocol from "../index.ts";
import { findLongList } from "./list-limits.ts";

const { ALL_TOOLS, JsonScanner, LIMITS, parseArguments } = protocol;

const SCHEMAS = Object.entries(protocol).flatMap(([name, exported]) => {
  if (exported instanceof z.ZodObject)
    return /(Request|Query|Decision|Keys)$/.test(name) ? [[name, exported]] : [];
  if (typeof exported !== "object" || (/TOOLS$/.test(name) && exported !== ALL_TOOLS)) return [];
  return Object.entries(exported).flatMap(([member, entry]) => {
    const schema = entry?.input ?? entry?.request;
    // Such a route reads its body with the schema of the tool or operation that its path names.
    if (/\/(tools|post)\/\{\w+\}$/.test(entry?.path)) return [];
    return schema instanceof z.ZodObject ? [[`${name}.${member}`, schema]] : [];
  });
});

/** For each list in a JSON Schema, its limit and the way to put a value in its place. */
function listsIn(node, wrap = (value) => value) {
  return [
    ...(node.type === "array"
      ? [{ most: node.maxItems, wrap }, ...listsIn(node.items, (value) => wrap([value]))]
      : []),
    ...Object.entries(node.properties ?? {}).flatMap(([name, member]) =>
      listsIn(member, (value) => wrap({ [name]: value })),
    ),
    ...(node.anyOf ?? node.oneOf ?? []).flatMap((option) => listsIn(option, wrap)),
  ];
}

it("refuses every list of every request by its length, ahead of any other fault", () => {
  const seen = [];
  for (const [name, schema] of SCHEMAS) {
    expect(findLongList(schema, {}), name).toBeUndefined();
    for (const { most, wrap } of listsIn(z.toJSONSchema(schema, { io: "input" }))) {
      seen.push(name);
      expect(most, name).toBeLessThan(LIMITS.requestValues);
      expect(findLongList(schema, wrap(Array(most).fill(0))), name).toBeUndefined();
      expect(() => parseArguments(schema, wrap(Array(most + 1).fill(0))), name).toThrow(
        `has ${most + 1} entries, and the limit is ${most}.`,
      );
    }
  }
  expect(seen).toEqual(
    expect.arrayContaining([
      "ALL_TOOLS.send_message",
      "ALL_TOOLS.send_mail",
      "POST_OFFICE_WIRE.deliver",
      "BRIDGE_WIRE.check_in",
      "seenNoticesRequest",
    ]),
  );
});

it.each([
  ["a list", z.array(z.string())],
  ["a list in a list", z.array(z.object({ inner: z.array(z.int()).optional() })).max(1)],
  ["a record", z.record(z.string(), z.string())],
  ["a loose object", z.looseObject({})],
  ["anything", z.unknown()],
])("reads no request whose schema has %s without a bound", (_, field) => {
  expect(() => parseArguments(z.strictObject({ field: field.optional() }), {})).toThrow(/^expected/);
});

it.each([
  ["send_message", "attachments", `[${"{},".repeat(20_000)}{}]`, "far too many entries"],
  ["send_message", "attachments", Array(20_000).fill({}), "far too many entries"],
  ["send_message", "attachments", `${"[".repeat(65)}${"]".repeat(65)}`, "must be a list"],
  ["send_message", "cc", `[${'"a",'.repeat(20_000)}"a"]`, "far too many entries"],
  ["send_mail", "cc", "a,".repeat(20_000), "is longer than 16000 characters"],
  ["send_mail", "cc", "a,".repeat(21), "has 21 entries, and the limit is 20"],
])("%s refuses a long %s in any spelling (%#)", (tool, name, value, message) => {
  const args = { to: "bob", subject: "s", body: "b", [name]: value };
  expect(() => parseArguments(ALL_TOOLS[tool].input, args)).toThrow(
    new RegExp(`^"${name}" .*${message}.{0,30}$`),
  );
});

it("does no more work on a text that is too long", () => {
  let normalised = false;
  const name = protocol.renameRequest.shape.name.overwrite((value) => {
    normalised = true;
    return value;
  });
  expect(() => parseArguments(z.object({ name }), { name: "x".repeat(61) })).toThrow("longer than 60");
  expect(normalised).toBe(false);
});

describe("the JSON scanner", () => {
  /** A byte at a time, so that every place is a chunk's end. */
  function scan(text) {
    const [bytes, scanner] = [Buffer.from(text), new JsonScanner()];
    for (let end = 1; end <= bytes.length; end++) {
      const fault = scanner.scan(bytes.subarray(0, end));
      if (fault) return [fault, scanner.longestName(bytes)];
    }
  }
  const zeros = (count) => JSON.stringify(Array(count).fill(0));

  it("passes all that JSON can spell, and counts nothing inside a string", () => {
    const text = `\\"é😀${'[{,"'.repeat(LIMITS.requestValues)}\\`;
    expect(
      scan(`\ufeff\t${JSON.stringify({ text, more: [true, false, null, -1.5e-7, {}] })}\r\n`),
    ).toBeUndefined();
    expect(scan("[1E+9,1234567890]")).toBeUndefined();
    expect(scan(zeros(LIMITS.requestValues))).toBeUndefined();
    expect(scan("[".repeat(LIMITS.requestDepth))).toBeUndefined();
  });

  it("stops at the first value too many, and names its list", () => {
    expect(scan(zeros(LIMITS.requestValues + 1))).toEqual(["too many", undefined]);
    expect(scan(`{"to":"a","files":[${'{"tags":[1]},'.repeat(4_000)}`)).toEqual(["too many", "files"]);
  });

  it.each(["[".repeat(65), "]", "1,2", "{'a':1}"])("stops at %s", (text) => {
    expect(scan(text)[0]).toBe("malformed");
  });
});
