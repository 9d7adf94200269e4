import { gzipSync } from "node:zlib";
import { describe, expect, it } from "vitest";
import { memoryMailboxes } from "../../../../test/support/memory-mailboxes.ts";
import { pngOf } from "../../../../test/support/pictures.ts";
import { findLines } from "./lines.ts";

async function withFile(bytes, content_type) {
  const { alice } = memoryMailboxes("alice");
  const attachments = [{ name: "file", content_type, base64: Buffer.from(bytes).toString("base64") }];
  const { id } = await alice.send(alice, { attachments });
  const read = async (args) => {
    const { result, error } = await alice.call("read_attachment", { id, name: "file", ...args });
    return result ?? error;
  };
  return { read, listed: (await alice.ok("read_message", { id })).attachments[0] };
}

describe("a picture", () => {
  it("is known by its bytes, whatever type its sender named", async () => {
    const png = pngOf(30, 20);
    const { read, listed } = await withFile(png, "image/jpeg");
    expect(listed.read_as).toBe("image");
    const shown = await read({ as: "image" });
    expect(shown).toMatchObject({
      content_type: "image/png",
      width: 30,
      height: 20,
      image: png.toString("base64"),
    });
    expect(shown.base64).toBeUndefined();
    expect((await withFile(png)).listed.read_as).toBe("image");
    expect((await withFile("<html>Not found</html>", "image/png")).listed.read_as).toBeUndefined();
  });

  it.each([
    ["another format", Buffer.from("BM and a bitmap"), /not a sound PNG.*as: "link" and convert/],
    ["a broken head", pngOf(1, 1).subarray(0, 14), /not a sound PNG/],
    ["too many pixels", pngOf(1, 8001), /1 by 8001 pixels.*shrink/],
  ])("with %s is refused, with what to do", async (_, bytes, advice) => {
    expect((await (await withFile(bytes, "image/png")).read({ as: "image" })).message).toMatch(advice);
  });

  it("warns a reader that forgets `as` before any length of base64, and can still be paged", async () => {
    const png = pngOf(200, 200);
    const { read } = await withFile(png);
    let page = await read();
    expect(page).toMatchObject({ read_as: "image", warnings: [expect.stringContaining('as: "image"')] });
    expect(JSON.stringify(page).length).toBeLessThan(1_000);
    let whole = page.base64;
    while (page.next_offset) {
      page = await read({ offset: page.next_offset });
      whole += page.base64;
    }
    expect(whole).toBe(png.toString("base64"));
  });
});

describe("a query", () => {
  const LOG = [
    "ok 1 café",
    "\x1b[31mFAIL\x1b[0med: Café",
    "",
    "\x1b]8;;http://a\x1b\\ok 2\x1b]8;;\x1b\\",
    "Error: 😀",
  ];
  const utf16 = Buffer.from(`\ufeff${LOG.join("\r\n")}`, "utf16le");
  const inChunks = (bytes, size) =>
    Array.from({ length: Math.ceil(bytes.length / size) }, (_, at) =>
      bytes.subarray(at * size, (at + 1) * size),
    );

  it.each([
    ["LF", Buffer.from(`${LOG.join("\n")}\n`)],
    ["CRLF and a byte order mark", Buffer.from(`\ufeff${LOG.join("\r\n")}`)],
    ["CR", Buffer.from(LOG.join("\r"))],
    ["UTF-16", utf16],
    ["big-endian UTF-16", Buffer.from(utf16).swap16()],
  ])("finds the same lines with %s, wherever the chunks end", async (_, bytes) => {
    for (let size = 2; size <= 40; size++) {
      expect(await findLines(inChunks(bytes, size), { query: 'cafe failed|error|"ok 2"' })).toEqual({
        match_count: 3,
        lines: [
          { line: 2, text: "FAILed: Café" },
          { line: 4, text: "ok 2" },
          { line: 5, text: "Error: 😀" },
        ],
      });
    }
  });

  it.each([
    ["Latin-1", Buffer.from("\x1b[31mfailed\x1b[0m: côté\r\nok\r\n", "latin1")],
    ["UTF-16", Buffer.from("\x1b[31mfailed\x1b[0m: côté\r\nok\r\n", "utf16le")],
  ])("finds lines of %s among those of UTF-8, and warns of the letters that it lost", async (_, other) => {
    const bytes = Buffer.concat([Buffer.from("failed: é\n"), other, Buffer.from("failed: 😀")]);
    for (let size = 2; size <= 40; size++) {
      expect(await findLines(inChunks(bytes, size), { query: "failed" })).toEqual({
        match_count: 3,
        lines: [
          { line: 1, text: "failed: é" },
          { line: 2, text: "failed: c\ufffdt\ufffd" },
          { line: 4, text: "failed: 😀" },
        ],
        warnings: [expect.stringContaining("not UTF-8")],
      });
    }
  });

  it("shows each match in a very long line, wherever its parts end, and counts the line once", async () => {
    const passing = (length) => "tést ok; ".repeat(length).slice(0, length);
    for (const lead of [600, 5_000, 14_300, 14_500, 16_150, 16_380, 32_765, 100_000]) {
      const text = `${"x".repeat(lead)} test FAIL 1 ${passing(50_000)} FAIL 2 ${passing(300)} FAIL 3\nfail\ntest fail`;
      const { lines, match_count } = await findLines([Buffer.from(text)], { query: "test fail" });
      expect(match_count).toBe(2);
      expect(lines.map(({ line, text }) => [line, /^….*FAIL (\d)/.exec(text)?.[1]])).toEqual([
        [1, "1"],
        [1, "2"],
        [1, "3"],
        [3, undefined],
      ]);
    }
    const apart = await findLines([Buffer.from(`fail ${"x".repeat(50_000)} test`)], { query: "fail test" });
    expect(apart.lines).toEqual([{ line: 1, text: expect.stringMatching(/^fail x+…$/) }]);
  });

  it("says when one line has more matches than fit, and pages past it", async () => {
    const log = [Buffer.from(`fail\n${"fail and so on ".repeat(9_000)}\nfail`)];
    expect(await findLines(log, { query: "fail" })).toMatchObject({ lines: [{ line: 1 }], next_line: 2 });
    expect(await findLines(log, { query: "fail", line: 2 })).toMatchObject({
      next_line: 3,
      warnings: [expect.stringContaining("Line 2 has more matches")],
    });
    expect((await findLines(log, { line: 2 })).lines.map(({ text }) => text.length)).toEqual([1_001, 4]);
  });

  it("counts every match, continues by next_line, and reads on from any line", async () => {
    const log = Array.from({ length: 1_000 }, (_, at) => `${at % 4 ? "pass" : "fail"} ${at + 1}`).join("\n");
    const { read } = await withFile(log);
    const first = await read({ query: "fail" });
    expect(first).toMatchObject({ match_count: 250, next_line: 801 });
    const rest = await read({ query: "fail", line: first.next_line });
    expect([first.lines.length, rest.lines.length, rest.next_line]).toEqual([200, 50, undefined]);
    expect((await read({ line: 999 })).lines).toEqual([
      { line: 999, text: "pass 999" },
      { line: 1000, text: "pass 1000" },
    ]);
    expect((await read({ line: 1001 })).message).toContain("has 1000 lines");
    expect((await read({ query: "fail", offset: 5 })).message).toContain("do not go together");
  });

  it("does not report a compressed log as free of matches", async () => {
    const { read } = await withFile(
      gzipSync(Array.from({ length: 999 }, (_, at) => `fail ${at}`).join("\n")),
    );
    expect((await read({ query: "fail" })).message).toContain("not text");
  });

  it("gives way after each slice", async () => {
    let pauses = 0;
    await findLines([Buffer.alloc(160 * 1024, "a\n")], { query: "b" }, async () => void pauses++);
    expect(pauses).toBe(10);
  });
});
