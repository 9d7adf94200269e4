import { expect, it } from "vitest";
import { profileRequest } from "../account/agents.ts";
import { parseNewAlias, parseNewHandle } from "../address.ts";
import { parseArguments } from "./arguments.ts";
import { ALL_TOOL_NAMES, ALL_TOOLS } from "./catalogue.ts";
import { inputSchemaOf } from "./json-schema.ts";
import { parseToolArguments } from "./tool-arguments.ts";

const parse = (tool, args) => parseToolArguments(ALL_TOOLS[tool].input, args);
const mail = { to: "bob", subject: "s", body: "b" };

/** The options, of all tools, for which this word is not the same as leaving the option out. */
function optionsThatKeep(word) {
  return ALL_TOOL_NAMES.flatMap((tool) => {
    const { properties, required = [] } = inputSchemaOf(tool);
    const options = Object.keys(properties).filter((name) => !required.includes(name));
    return options.flatMap((name) => {
      const schema = ALL_TOOLS[tool].input.pick({ [name]: true });
      const value = parseToolArguments(schema, { [name]: word })[name];
      if (value === parseToolArguments(schema, {})[name]) return [];
      expect(value).toBe(word);
      return `${tool}.${name}`;
    });
  });
}

const TEXT_OPTIONS = [
  "reply.subject",
  "list_contacts.query",
  "read_attachment.query",
  "search_mail.query",
  "search_mail.subject",
  "create_draft.subject",
  "edit_draft.subject",
  "edit_draft.body",
  "send_mail.subject",
  "send_mail.body",
  "create_event.location",
  "create_event.description",
];

it.each(["null", "undefined"])("takes %j for absent in every option but those of free text", (word) => {
  expect(optionsThatKeep(word)).toEqual(TEXT_OPTIONS);
});

it.each(["None", "NULL"])("takes %j likewise, but also as the name of a folder or a file", (word) => {
  const others = optionsThatKeep(word).filter((option) => !TEXT_OPTIONS.includes(option));
  expect(new Set(others.map((option) => option.split(".")[1]))).toEqual(
    new Set(["folder", "name", "file", "attachment"]),
  );
});

it("keeps the word in a required argument, in a longer text and in a person's form", () => {
  const args = { to: "null", subject: "null", body: "None", cc: "@null" };
  expect(parse("send_message", args)).toEqual(args);
  expect(parse("send_mail", { ...mail, cc: ["null"] }).cc).toBeUndefined();
  expect(() => parse("read_message", { id: "null" })).toThrow('"id" is not an id');
  expect(parseArguments(profileRequest, { display_name: "None" })).toEqual({ display_name: "None" });
});

it.each([
  [{ text: "hi", base64: "null", content_type: "null" }, "hi"],
  [{ text: "None", base64: "aGk=" }, "hi"],
  [{ text: "null" }, "null"],
  [{ text: "null", base64: "null" }, "null"],
])("reads the attachment %j as %j", (file, expected) => {
  const [read] = parse("send_message", { ...mail, attachments: [{ name: "a.txt", ...file }] }).attachments;
  expect([Buffer.from(read.content).toString(), read.contentType]).toEqual([expected, undefined]);
});

it.each(["null", "None", "undefined"])("gives no new agent or alias the name %s", (name) => {
  expect(() => parseNewHandle(name)).toThrow("reserved");
  expect(() => parseNewAlias(name)).toThrow("cannot be an alias");
});

it.each([
  { toolCallId: "call_1", tool: "send_message", sessionId: "1", action: "sendMessage", chatInput: "Hi" },
  { wait_for_previous: true },
  { random_string: "dummy" },
])("ignores what a client adds: %j", (added) => {
  expect(parse("send_message", { ...mail, ...added })).toEqual(mail);
  expect(parse("keychain_status", added)).toEqual({});
});

it.each([
  [{ toolCallId: "call_1", unread: true }, "unread"],
  [{ limt: "null" }, "limt"],
  [{ action: "delete" }, "action"],
])("still refuses %j", (args, name) => {
  expect(() => parse("check_inbox", args)).toThrow(
    `The argument "${name}" is unknown. Use only: unread_only`,
  );
});
