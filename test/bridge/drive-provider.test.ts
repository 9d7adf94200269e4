import { randomBytes } from "node:crypto";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { googleDrive } from "../../apps/bridge/src/providers/google/drive/provider.ts";
import { googleService } from "../../apps/bridge/src/providers/google/service.ts";
import { startStandIn } from "../support/stand-ins/frame.ts";
import { DRIVE_SCOPE, googleDrivePart } from "../support/stand-ins/google-drive.ts";

const ANN = "ann@example.com";
const KIB = 1024;
const MIB = 1024 * KIB;
const ALL = { offset: 0, limit: 100 };
const own = (kind) => `application/vnd.google-apps.${kind}`;
const given = (content, more = {}) => ({
  name: "offer.pdf",
  contentType: "application/pdf",
  content,
  ...more,
});
const SMALL = given(randomBytes(KIB));
/** Three chunks. */
const LARGE = given(randomBytes(8 * MIB + 1));
const fault = (fault, words = "") => ({ fault, message: expect.stringContaining(words) });

async function newScene(scopes = [DRIVE_SCOPE]) {
  const standIn = await startStandIn("google", googleDrivePart);
  const credential = standIn.credential(ANN, scopes);
  const google = googleService({ base: standIn.url, credential, timing: { firstRetry: 1 } });
  onTestFinished(() => {
    google.close();
    return standIn.stop();
  });
  const drive = googleDrive(google, 1);
  return {
    ...{ standIn, google, drive, faults: standIn.drive.faults },
    add: (name, more) => standIn.drive.add(ANN, { name, ...more }),
    stored: () => standIn.drive.files(ANN),
    names: async (name, page = ALL) => (await drive.list(name, page)).files.map(({ name }) => name),
    upload: async (file) => drive.upload(await drive.reserve(), file),
    /** Whether Drive has this file, and no other. */
    holdsOnly: ({ content }) =>
      standIn.drive
        .files(ANN)
        .map((file) => file.content.equals(content))
        .join() === "true",
    /** Lets so many such requests through, so that a fault that is planted next meets a later one. */
    pass(pattern, count) {
      for (let passed = 0; passed < count; passed++) standIn.answerWith(pattern, standIn.app.fetch);
    },
    fail(pattern, status, count = 1) {
      for (let failed = 0; failed < count; failed++)
        standIn.answerWith(pattern, async (request) => {
          await request.arrayBuffer();
          return standIn.refuse(status, "failure", "It failed.");
        });
    },
  };
}

describe("Google Drive", () => {
  it("checks the sign-in by reading", async () => {
    const { drive, standIn } = await newScene();
    await drive.check();
    expect(standIn.requests).toEqual([expect.stringMatching(/^GET /)]);
    await expect((await newScene([])).drive.check()).rejects.toMatchObject(fault("refused", "403"));
  });

  it("lists the app's own files, the latest first, without Trash", async () => {
    const { add, drive, standIn } = await newScene();
    const modifiedTime = "2020-03-01T10:00:00.000Z";
    const folder = add("Offers", { mimeType: own("folder") });
    const { id } = add("old.txt", { content: "12345", modifiedTime });
    const unseen = [
      add("binned.txt", { trashed: true }),
      add("diary.txt", { isForeign: true }),
      standIn.drive.add("bob@example.com", { name: "bob.txt" }),
    ];
    const old = { ref: id, name: "old.txt", contentType: "text/plain", size: 5, isFolder: false };
    expect(await drive.list(undefined, ALL)).toEqual({
      files: [
        expect.objectContaining({ ref: folder.id, size: null, isFolder: true }),
        { ...old, modifiedAt: Date.parse(modifiedTime) },
      ],
      hasMore: false,
    });
    expect(await drive.describe(id)).toMatchObject(old);
    for (const file of unseen) expect(await drive.describe(file.id)).toBeUndefined();
  });

  it("follows a download's redirects, with the token only at its own origin, and never without TLS", async () => {
    const { add, drive, standIn } = await newScene();
    const file = await drive.describe(add("a.txt", { content: "here" }).id);
    const redirect = (location) =>
      standIn.answerWith(/alt=media/, () => new Response(null, { status: 307, headers: { location } }));
    const read = async () => String((await drive.read(file, KIB)).content);
    const again = `/drive/v3/files/${file.ref}?alt=media`;
    redirect(again);
    expect(await read()).toBe("here");

    const elsewhere = "https://127.0.0.1:1/download";
    const { fetch } = globalThis;
    const spy = vi
      .spyOn(globalThis, "fetch")
      .mockImplementation(async (url, init) =>
        url.href === elsewhere
          ? new Response(init.headers.get("authorization") ?? "no token")
          : fetch(url, init),
      );
    onTestFinished(() => spy.mockRestore());
    redirect(elsewhere);
    expect(await read()).toBe("no token");

    const other = await newScene();
    redirect(other.standIn.url);
    await expect(read()).rejects.toMatchObject(fault("refused", "elsewhere"));
    expect(other.standIn.requests).toEqual([]);
    for (const _ of [1, 2, 3, 4]) redirect(again);
    await expect(read()).rejects.toMatchObject(fault("refused", "307"));
  });

  it("follows pages, empty ones too, no further than it must", async () => {
    const { add, drive, names, standIn } = await newScene();
    const all = Array.from({ length: 45 }, (_, number) => add(`${number}.txt`).name).reverse();
    expect(await names()).toEqual(all);
    expect(await names(undefined, { offset: 8, limit: 15 })).toEqual(all.slice(8, 23));
    const hasMore = async (offset, limit) => (await drive.list(undefined, { offset, limit })).hasMore;
    expect([
      await hasMore(0, 10),
      await hasMore(40, 4),
      await hasMore(40, 5),
      await hasMore(5000, 5),
    ]).toEqual([true, true, false, false]);
    standIn.requests.length = 0;
    await names(undefined, { offset: 0, limit: 5 });
    expect(standIn.requests).toHaveLength(1);
  });

  it("lists a file once when a new one shifts the pages", async () => {
    const { add, names, standIn } = await newScene();
    const all = Array.from({ length: 12 }, (_, number) => add(`${number}.txt`).name).reverse();
    standIn.answerWith(/pageToken/, (request) => add("new.txt") && standIn.app.fetch(request));
    expect(await names()).toEqual(all);
  });

  it("searches for a name as text", async () => {
    const { add, names } = await newScene();
    for (const name of ["Ann's offer.pdf", "back\\slash.txt", "R&D 100%.txt", "見積書.pdf"]) add(name);
    add("binned.txt", { trashed: true });
    for (const [text, found] of [
      ["off", ["Ann's offer.pdf"]],
      ["ffer", []],
      ["ann's", ["Ann's offer.pdf"]],
      ["back\\", ["back\\slash.txt"]],
      ["R&D\n100%\ud800", ["R&D 100%.txt"]],
      ["見積", ["見積書.pdf"]],
      ["x' or name contains 'binned", []],
      ["x\\' or trashed = true or name = \\'", []],
    ])
      expect(await names(text), text).toEqual(found);
    expect(await names(" ")).toHaveLength(4);
  });

  it("waits out throttling, and renews an expired token", async () => {
    const { add, names, standIn, upload } = await newScene();
    add("a.txt");
    await names();
    standIn.expireTokens();
    standIn.throttle(/^GET/);
    standIn.answerWith(/^POST/, () => standIn.refuse(403, "userRateLimitExceeded", "Slow down."));
    await upload(SMALL);
    expect([await names(), standIn.impatient]).toEqual([["offer.pdf", "a.txt"], []]);
  });

  it("reads a file's bytes, and Google's own documents as text", async () => {
    const { add, drive } = await newScene();
    const read = async (name, mimeType, content) =>
      drive.read(await drive.describe(add(name, { mimeType, content }).id), content.length);
    expect(await read(SMALL.name, SMALL.contentType, SMALL.content)).toEqual(SMALL);
    const content = Buffer.from("Größe");
    for (const [kind, name, type] of [
      ["document", "report.pdf.txt", "text/plain"],
      ["presentation", "report.pdf.txt", "text/plain"],
      ["spreadsheet", "report.pdf.csv", "text/csv"],
    ])
      expect(await read("report.pdf", own(kind), content)).toEqual({
        name,
        contentType: `${type}; charset=utf-8`,
        content,
      });
    await expect(read("Offers", own("folder"), "")).rejects.toMatchObject(fault("refused", "a folder"));
    await expect(read("Survey", own("form"), "")).rejects.toMatchObject(fault("refused", "no text"));
  });

  it.each([10, MIB])("refuses to read over %i bytes, also of a file that has grown", async (most) => {
    const { add, drive, standIn } = await newScene();
    const content = Buffer.alloc(most + 1);
    const files = [add("big", { content }), add("grown"), add("doc", { content, mimeType: own("document") })];
    const described = await Promise.all(files.map(({ id }) => drive.describe(id)));
    files[1].content = content;
    standIn.answerWith(/alt=media/, () => standIn.refuse(403, "rateLimitExceeded", "Slow down."));
    for (const file of described)
      await expect(drive.read(file, most)).rejects.toMatchObject(fault("refused", `over ${most} bytes`));
    expect(standIn.count(new RegExp(`${files[0].id}.alt=media`))).toBe(0);
  });

  it("moves a file to Trash, and says when one is gone", async () => {
    const { add, drive, standIn, stored } = await newScene();
    const file = await drive.describe(add("a.txt").id);
    await drive.trash(file.ref);
    expect(stored()).toMatchObject([{ trashed: true }]);
    standIn.drive.remove(file.ref);
    await expect(drive.read(file, MIB)).rejects.toMatchObject(fault("item_missing"));
    for (const ref of [file.ref, add("diary.txt", { isForeign: true }).id])
      await expect(drive.trash(ref)).rejects.toMatchObject(fault("item_missing"));
  });

  it("settles a lost answer to a move to Trash, or says that it cannot", async () => {
    const { add, drive, standIn, fail } = await newScene();
    const file = add("a.txt");
    standIn.loseRequest(/^PATCH/);
    await drive.trash(file.id);
    expect(file.trashed).toBe(true);
    standIn.loseAnswer(/^PATCH/);
    fail(/^PATCH/, 400);
    await expect(drive.trash(add("b.txt").id)).rejects.toMatchObject(fault("in_doubt"));
  });

  it.each(["", "..", "../about", "x?alt=media"])("asks nothing about the id %j", async (ref) => {
    const { drive, standIn } = await newScene();
    expect(await drive.describe(ref)).toBeUndefined();
    await expect(drive.trash(ref)).rejects.toMatchObject(fault("item_missing"));
    await expect(drive.upload(ref, SMALL)).rejects.toMatchObject(fault("refused", "a reserved id"));
    expect(standIn.requests).toEqual([]);
  });
});

describe("an upload to Google Drive", () => {
  it.each([0, 4 * MIB, 4 * MIB + 1, 8 * MIB, 25 * MIB])("of %i bytes arrives whole", async (size) => {
    const { drive, holdsOnly } = await newScene();
    const [ref, file] = [await drive.reserve(), given(randomBytes(size))];
    const made = await drive.upload(ref, file);
    expect(made).toMatchObject({ ref, name: "offer.pdf", contentType: "application/pdf", size });
    expect([await drive.describe(ref), holdsOnly(file)]).toEqual([made, true]);
  });

  it("keeps a name and a type as text, and lets no type convert the file", async () => {
    const { upload, stored } = await newScene();
    const name = 'Größe","trashed":true,"x":"\\\r\n--x--\r\n😀.txt';
    const content = Buffer.from("\r\n--x\r\nContent-Type: text/html\r\n\r\n--\r\n");
    for (const [contentType, mimeType] of [
      ["Text/CSV; charset=utf-16", "text/csv"],
      ["text/plain\r\n\r\nplanted", "application/octet-stream"],
      [own("document").toUpperCase(), "application/octet-stream"],
    ]) {
      await upload({ name, contentType, content });
      expect(stored().at(-1)).toMatchObject({ name, mimeType, content, trashed: false });
    }
  });

  describe.each([
    ["in one request", SMALL, /^POST/, 0],
    ["in chunks", LARGE, /^PUT/, 2],
  ])("%s", (_how, file, sending, earlier) => {
    /** A fault that is planted now meets the request that would make the file. */
    async function atLastRequest() {
      const scene = await newScene();
      scene.pass(sending, earlier);
      return scene;
    }

    it("is not sent again when only its answer was lost", async () => {
      const { standIn, upload, holdsOnly } = await atLastRequest();
      standIn.loseAnswer(sending);
      expect(await upload(file)).toMatchObject({ size: file.content.length });
      expect([holdsOnly(file), standIn.count(sending)]).toEqual([true, earlier + 1]);
    });

    it("goes on after a lost request and a failure of Google's", async () => {
      const { standIn, upload, holdsOnly, fail } = await atLastRequest();
      standIn.loseRequest(sending);
      fail(sending, 503);
      await upload(file);
      expect(holdsOnly(file)).toBe(true);
    });

    it("makes one file though Drive is slow to show it", async () => {
      const { standIn, upload, holdsOnly, fail } = await atLastRequest();
      standIn.loseAnswer(sending);
      fail(/^GET .*fields/, 404);
      await upload(file);
      expect(holdsOnly(file)).toBe(true);
    });

    it("is in doubt when it cannot look, and is settled by the same id later", async () => {
      const { standIn, drive, holdsOnly, fail } = await atLastRequest();
      const ref = await drive.reserve();
      standIn.loseAnswer(sending);
      fail(/^GET/, 503, 6);
      for (const _time of ["lost", "taken"])
        await expect(drive.upload(ref, file)).rejects.toMatchObject(
          fault("in_doubt", "may be in Google Drive"),
        );
      expect([(await drive.upload(ref, file)).ref, holdsOnly(file)]).toEqual([ref, true]);
    });

    it("stays in doubt when a refusal follows a lost request", async () => {
      const { standIn, upload, faults } = await atLastRequest();
      standIn.loseRequest(sending);
      standIn.answerWith(/^GET .*fields/, (request) => {
        faults.isFull = true;
        return standIn.app.fetch(request);
      });
      await expect(upload(file)).rejects.toMatchObject(fault("in_doubt", "storage is full"));
    });

    it("is in doubt when the answer cannot be read", async () => {
      const { standIn, upload } = await atLastRequest();
      standIn.answerWith(
        sending,
        async (request) => (await standIn.app.fetch(request)) && new Response("<html>"),
      );
      await expect(upload(file)).rejects.toMatchObject(fault("in_doubt"));
    });

    it("is refused by a full Drive", async () => {
      const { upload, faults, stored } = await newScene();
      faults.isFull = true;
      await expect(upload(file)).rejects.toMatchObject(fault("refused", "storage is full"));
      expect(stored()).toEqual([]);
    });

    it("leaves another file under its id alone", async () => {
      const { upload, drive, stored } = await newScene();
      const content = Buffer.from("other");
      const { ref } = await upload(given(content));
      await expect(drive.upload(ref, file)).rejects.toMatchObject(fault("refused", "another file"));
      expect(stored()).toMatchObject([{ content, trashed: false }]);
    });
  });

  it.each(["sha256", "md5"])("is checked by %s, and a damaged file goes to Trash", async (checksum) => {
    const { upload, faults, stored } = await newScene();
    Object.assign(faults, { damages: true, checksums: [checksum] });
    await expect(upload(SMALL)).rejects.toMatchObject(fault("refused", "damaged"));
    await upload(SMALL);
    expect(stored()).toMatchObject([{ trashed: true }, { trashed: false }]);
  });

  it("is in doubt when a damaged file stays, or there is no checksum", async () => {
    const { upload, faults, fail, standIn, stored } = await newScene();
    for (const plant of [() => fail(/^PATCH/, 403), () => standIn.loseAnswer(/^POST/)]) {
      faults.damages = true;
      plant();
      await expect(upload(SMALL)).rejects.toMatchObject(fault("in_doubt", "differs"));
    }
    faults.checksums = [];
    await expect(upload(SMALL)).rejects.toMatchObject(fault("in_doubt", "no checksum"));
    expect(stored().map(({ trashed }) => trashed)).toEqual([false, false, false]);
  });

  it("asks again for a checksum that comes late", async () => {
    const { upload, faults, standIn } = await newScene();
    faults.checksums = [];
    standIn.answerWith(
      /^GET .*fields/,
      (request) => faults.checksums.push("md5") && standIn.app.fetch(request),
    );
    expect(await upload(SMALL)).toMatchObject({ size: KIB });
  });

  it("gives up in doubt after five lost requests", async () => {
    const { upload, fail, standIn } = await newScene();
    fail(/^POST/, 503, 9);
    await expect(upload(SMALL)).rejects.toMatchObject(fault("in_doubt"));
    expect(standIn.count(/^POST/)).toBe(5);
  });

  it("resumes from what Drive has kept", async () => {
    const { upload, faults, standIn, holdsOnly } = await newScene();
    faults.keepsAtMost = 3 * MIB + 43;
    standIn.loseAnswer(/^PUT/);
    await upload(LARGE);
    // Three chunks, and one question.
    expect([holdsOnly(LARGE), standIn.count(/^POST/), standIn.count(/^PUT/)]).toEqual([true, 1, 4]);
  });

  it("starts again when its session has expired, or the start's answer was lost", async () => {
    const { upload, pass, standIn, holdsOnly } = await newScene();
    standIn.loseAnswer(/^POST/);
    pass(/^PUT/, 1);
    standIn.answerWith(/^PUT/, (request) => standIn.drive.expireSessions() ?? standIn.app.fetch(request));
    await upload(LARGE);
    expect([holdsOnly(LARGE), standIn.count(/^POST/)]).toEqual([true, 3]);
  });

  it("fails beyond doubt while its last chunk has not left", async () => {
    const { upload, faults, standIn, stored } = await newScene();
    faults.keepsAtMost = 1;
    standIn.loseAnswer(/^PUT/);
    await expect(upload(LARGE)).rejects.toMatchObject(fault("connection", "kept breaking off"));
    expect(stored()).toEqual([]);
  });

  it("sends nothing to a session on another host", async () => {
    const [{ upload, standIn }, elsewhere] = [await newScene(), (await newScene()).standIn];
    standIn.answerWith(
      /^POST/,
      () => new Response(null, { headers: { location: `${elsewhere.url}/upload` } }),
    );
    await expect(upload(LARGE)).rejects.toMatchObject(fault("refused", "leads elsewhere"));
    expect(elsewhere.requests).toEqual([]);
  });
});

describe("the stand-in for Google Drive", () => {
  const FILES = "/drive/v3/files";

  it("gives only the fields that are asked for, and an empty second page", async () => {
    const { google, add } = await newScene();
    for (let number = 0; number < 11; number++) add("a");
    const { files, nextPageToken } = await google.json(FILES, { query: { pageSize: 1000 } });
    expect([files.length, Object.keys(files[0])]).toEqual([10, ["kind", "id", "name", "mimeType"]]);
    expect(await google.json(FILES, { query: { pageToken: nextPageToken, fields: "files(id)" } })).toEqual({
      files: [],
    });
  });

  it("refuses what Drive refuses", async () => {
    const { google, add, drive } = await newScene();
    const status = async (path, request) =>
      (await google.call(path, { ...request, accepts: [308, 400, 403, 413] })).status;
    for (const query of [
      ...[
        "name contains 'a's'",
        "name contains 'a\\'",
        "name contains a",
        "title = 'a'",
        "trashed = false and",
      ].map((q) => ({ q })),
      ...[{ fields: "files(title)" }, { orderBy: "size" }, { pageSize: 1001 }, { pageToken: "x" }],
    ])
      expect(await status(FILES, { query }), JSON.stringify(query)).toBe(400);
    expect(await status(`${FILES}/${add("doc", { mimeType: own("document") }).id}?alt=media`)).toBe(403);

    const start = `/upload${FILES}?uploadType=`;
    expect(await status(`${start}multipart`, { method: "POST", body: Buffer.alloc(5 * MIB) })).toBe(413);
    const { headers } = await google.call(`${start}resumable`, { method: "POST", json: {} });
    const chunk = (size) =>
      status(headers.get("location"), {
        ...{ method: "PUT", body: Buffer.alloc(size) },
        headers: { "content-range": `bytes 0-${size - 1}/${MIB}` },
      });
    expect([await chunk(300 * KIB), await chunk(256 * KIB), await chunk(256 * KIB)]).toEqual([400, 308, 400]);
    await expect(drive.upload("made-up", SMALL)).rejects.toMatchObject(fault("refused", "not generated"));
  });
});
