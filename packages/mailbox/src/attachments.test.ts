import { expect, it } from "vitest";
import { memoryMailboxes } from "../../../test/support/memory-mailboxes.ts";

const MIB = 1024 * 1024;
const file = (more) => ({ name: "a", text: "x", ...more });

it("reads a list of files generously", async () => {
  const { alice } = memoryMailboxes("alice");
  const file = { name: "a.txt", text: "hi", base64: null, content_type: "" };
  for (const attachments of [
    JSON.stringify([file]),
    file,
    [{ name: "a.txt", content_type: "text/plain", base64: "aG\r\nk" }],
  ]) {
    const { id } = await alice.send(alice, { attachments });
    expect((await alice.ok("read_attachment", { id, name: "a.txt" })).text).toBe("hi");
  }
});

it.each([
  ["a path", [file({ name: "../a" })], /plain file name/],
  ["dots", [file({ name: ".." })], /plain file name/],
  ["a reversed name", [file({ name: "a\u202etxt.exe" })], /plain file name/],
  ["a name twice", [file(), file({ name: "A" })], /twice/],
  ["no content", [{ name: "a" }], /either/],
  ["two contents", [file({ base64: "aGk=" })], /either/],
  ["bad base64", [{ name: "a", base64: "data:text/plain;base64,aGk=" }], /not base64/],
  ["a bad type", [file({ content_type: "text/plain\r\nX: 1" })], /content_type/],
  ["an unknown field", [file({ path: "/etc/hosts" })], /unknown field "path"/],
  ["eleven files", Array.from({ length: 11 }, (_, at) => file({ name: `f${at}` })), /limit is 10/],
  [
    "a byte too many",
    [file({ text: "x".repeat(MIB) }), file({ name: "b" })],
    /1048577 bytes/,
    "MESSAGE_TOO_LARGE",
  ],
])("refuses %s", async (_, attachments, message, code = "VALIDATION_ERROR") => {
  const { alice } = memoryMailboxes("alice");
  expect((await alice.trySend(alice, { attachments })).error).toMatchObject({
    code,
    message: expect.stringMatching(message),
  });
  expect(await alice.unreadIds()).toEqual([]);
});
