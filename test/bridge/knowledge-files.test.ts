import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import promises from "node:fs/promises";
import { syncBuiltinESMExports } from "node:module";
import { dirname, join } from "node:path";
import { createKeyring } from "@agentmail/crypto";
import { nodePrimitives } from "@agentmail/crypto/node";
import { storeKeys } from "@agentmail/keystore";
import { afterAll, beforeAll, describe, expect, it, onTestFinished, vi } from "vitest";
import { downloadFolder, setDownloadFolder } from "../../apps/bridge/src/admin/downloads.ts";
import { protectKeys } from "../../apps/bridge/src/admin/protect.ts";
import { listKnowledge, readKnowledge } from "../../apps/bridge/src/knowledge/files.ts";
import { KNOWLEDGE_LIMITS } from "../../apps/bridge/src/knowledge/kinds.ts";
import { describeKnowledge, registerKnowledge } from "../../apps/bridge/src/knowledge/registry.ts";
import { deleteAccount, saveAccount } from "../../apps/bridge/src/store/accounts.ts";
import { readAuditLog } from "../../apps/bridge/src/store/audit-log.ts";
import { everySource, saveSource } from "../../apps/bridge/src/store/knowledge.ts";
import { openWithKeys } from "../../apps/bridge/src/store/profile.ts";
import { writeSetting } from "../../apps/bridge/src/store/settings.ts";
import { builtBridge } from "../support/built-bridge.ts";
import { scratchFolder } from "../support/databases.ts";

/** Lets a test change the disk between the look at a file and its opening. */
const race = { beforeOpening: null, afterOpening: null, hasProc: true };
const real = { open: promises.open, readlink: promises.readlink };

function replaceInFs(functions) {
  Object.assign(promises, functions);
  syncBuiltinESMExports();
}
beforeAll(() =>
  replaceInFs({
    async open(...args) {
      race.beforeOpening?.();
      const handle = await real.open(...args);
      race.afterOpening?.();
      return handle;
    },
    readlink: (path) => (race.hasProc ? real.readlink(path) : Promise.reject(new Error("no /proc"))),
  }),
);
afterAll(() => replaceInFs(real));

const { fileBytes } = KNOWLEDGE_LIMITS;
const NFC = "Café".normalize("NFC");
const NFD = "Café".normalize("NFD");

/** A home folder with a paired bridge, one mail account, and a file that is nobody's business. */
async function newScene({ bridgeAt = "config/bridges/default" } = {}) {
  const home = join(fs.realpathSync(scratchFolder()), "home");
  const path = (name) => join(home, name);
  vi.stubEnv("HOME", home);
  vi.stubEnv("AGENTMAIL_CONFIG_DIR", path("config"));
  const keyring = createKeyring(nodePrimitives);
  await storeKeys(path(bridgeAt), keyring, { kind: "key_file", path: path("bridge.key") });
  const profile = await openWithKeys(path(bridgeAt), keyring);
  const { db } = profile;
  onTestFinished(() => {
    Object.assign(race, { beforeOpening: null, afterOpening: null, hasProc: true });
    vi.unstubAllEnvs();
    db.close();
  });
  writeSetting(db, "pairing", { url: "http://127.0.0.1:1", origin: "", handle: "bridge", token: "" });
  const addAccount = (address) => ({ address, id: saveAccount(db, address, {}) });
  const account = addAccount("ann@example.com");

  function write(name, content = name) {
    fs.mkdirSync(dirname(path(name)), { recursive: true });
    fs.writeFileSync(path(name), content);
  }
  write("private/prices.csv", "secret");
  const read = (name) => readKnowledge(profile, account.id, name);
  return {
    ...{ home, path, profile, db, account, addAccount, write, read },
    add: (name, as) => registerKnowledge(db, account, [name].flat().map(path), as),
    names: async () => (await listKnowledge(db, account.id)).map(({ name }) => name),
    text: async (name) => Buffer.from((await read(name)).content).toString(),
    replaceByLink(name, target) {
      fs.rmSync(path(name), { recursive: true, force: true });
      fs.symlinkSync(path(target), path(name));
    },
    replaceByFifo(name) {
      fs.rmSync(path(name), { force: true });
      execFileSync("mkfifo", [path(name)]);
    },
    /** The code of the error, which must not tell where anything is. */
    async refusal(name) {
      const error = await read(name).catch((error) => error);
      if (!name.includes(home)) expect(error.message).not.toContain(home);
      return error.code;
    },
  };
}

describe("knowledge files", () => {
  it("are the registered files, and those of known kinds in registered folders", async () => {
    const { write, add, db, account, read, refusal } = await newScene();
    const listed = ["a.PDF", "b.docx", "c.xlsx", "sub/d.csv", "sub/e.md", "sub/more/f.txt"];
    const others = ["run.sh", "README", ".hidden.txt", ".git/notes.txt", "~$b.docx", "new\nline.txt"];
    for (const name of [...listed, ...others]) write(`docs/${name}`, "12345");
    write("terms.md", "Net 30");
    await add(["docs", "terms.md"]);

    expect(await listKnowledge(db, account.id)).toEqual([
      ...listed.map((name) => ({ name: `docs/${name}`, size: 5 })),
      { name: "terms.md", size: 6 },
    ]);
    expect(await read("docs/sub/d.csv")).toEqual({
      ...{ name: "d.csv", contentType: "text/csv" },
      content: Buffer.from("12345"),
    });
    expect((await read("docs/a.PDF")).contentType).toBe("application/pdf");
    for (const name of others) expect(await refusal(`docs/${name}`), name).toBe("NOT_FOUND");
  });

  it("are to be registered with the bridge that was asked", async () => {
    const { read } = await newScene({ bridgeAt: "config/bridges/work" });
    await expect(read("terms.md")).rejects.toThrow("agentmail bridge identity files add PATH --profile work");
  });

  it("follow what is on the disk", async () => {
    const { write, add, names, text, path, refusal } = await newScene();
    write("docs/old.txt");
    write("terms.md");
    await add(["docs", "terms.md"]);
    write("docs/new.txt", "");
    for (const name of ["docs/old.txt", "terms.md"]) fs.rmSync(path(name));
    expect([await names(), await text("docs/new.txt")]).toEqual([["docs/new.txt"], ""]);
    expect(await refusal("terms.md")).toBe("NOT_FOUND");
  });

  it("keep their ending under a name that has none", async () => {
    const { write, add, read } = await newScene();
    write("2026-v3.xlsx");
    await add("2026-v3.xlsx", "Prices");
    await add("2026-v3.xlsx", "list.xlsx");
    expect([(await read("prices")).name, (await read("list.xlsx")).name]).toEqual([
      "Prices.xlsx",
      "list.xlsx",
    ]);
  });

  it("belong to one mail account, and go with it", async () => {
    const { write, add, profile, db, account, addAccount } = await newScene();
    write("terms.md");
    await add("terms.md");
    const { id } = addAccount("bob@example.com");
    expect(await listKnowledge(db, id)).toEqual([]);
    await expect(readKnowledge(profile, id, "terms.md")).rejects.toMatchObject({ code: "NOT_FOUND" });
    deleteAccount(db, account.id);
    expect(everySource(db)).toEqual([]);
  });

  it.each([NFC, NFD])("are found in either normal form (%#)", async (onDisk) => {
    const { write, add, names, text } = await newScene();
    write(`${onDisk}/${onDisk}/${onDisk}.txt`, "menu");
    await add(onDisk);
    expect(await names()).toEqual([`${NFC}/${NFC}/${NFC}.txt`]);
    for (const asked of [NFC, NFD]) expect(await text(`${asked}/${asked}/${asked}.txt`)).toBe("menu");
  });

  it("are refused over 25 MiB", async () => {
    const { write, add, path, read, refusal } = await newScene();
    write("docs/big.pdf");
    fs.truncateSync(path("docs/big.pdf"), fileBytes);
    await add("docs");
    expect((await read("docs/big.pdf")).content.length).toBe(fileBytes);
    race.afterOpening = () => fs.appendFileSync(path("docs/big.pdf"), "+");
    expect(await refusal("docs/big.pdf")).toBe("MESSAGE_TOO_LARGE");
    race.afterOpening = () => expect.unreachable("A file that is known to be too large is not opened.");
    expect(await refusal("docs/big.pdf")).toBe("MESSAGE_TOO_LARGE");
    await expect(add("docs/big.pdf")).rejects.toThrow("is over 25 MiB");
  });

  it("are listed only so deep, and only so many", async () => {
    const { write, add, names, text, db, account, refusal } = await newScene();
    const deepest = `deep/${"in/".repeat(KNOWLEDGE_LIMITS.depth)}`;
    write(`${deepest}a.txt`);
    write("many/z.txt");
    await add(["deep", "many"]);
    write(`${deepest}in/b.txt`);
    expect(await names()).toEqual([`${deepest}a.txt`, "many/z.txt"]);
    expect(await refusal(`${deepest}in/b.txt`)).toBe("NOT_FOUND");

    for (let number = 1; number < KNOWLEDGE_LIMITS.files; number++) write(`many/${number}.txt`);
    expect(await names()).toHaveLength(KNOWLEDGE_LIMITS.files);
    expect(await describeKnowledge(db, account)).toMatchObject([{ isCut: true }, { isCut: true }]);
    expect(await text("many/z.txt")).toBe("many/z.txt");
    await expect(add("many", "again")).rejects.toThrow("at most 2000 files");
  });

  it("are not sought among more than so many other files", async () => {
    const { write, add, path } = await newScene();
    write("photos/0.jpg");
    for (let number = 1; number <= KNOWLEDGE_LIMITS.entries; number++)
      fs.linkSync(path("photos/0.jpg"), path(`photos/${number}.jpg`));
    await expect(add("photos")).rejects.toThrow("among 20000 of any kind");
  });
});

describe("nothing else is read:", () => {
  it("no path", async () => {
    const { write, add, path, refusal } = await newScene();
    write("docs/sub/a.txt");
    write("terms.md");
    await add(["docs", "terms.md"]);
    for (const name of [
      ...["docs/../private/prices.csv", "../private/prices.csv", "docs/sub/../sub/a.txt", "docs/./sub/a.txt"],
      ...["docs\\..\\private\\prices.csv", "docs//sub/a.txt", "docs/sub/a.txt\0", "terms.md/a.txt"],
      ...[path("private/prices.csv"), path("terms.md"), "/docs/sub/a.txt", "docs", "docs/sub", "", "%"],
    ])
      expect(await refusal(name), name).toBe("NOT_FOUND");
  });

  it("no link, hard link or FIFO in a folder", async () => {
    const { write, add, path, names, refusal, replaceByLink, replaceByFifo } = await newScene();
    write("docs/a.txt");
    await add("docs");
    replaceByLink("docs/link.csv", "private/prices.csv");
    replaceByLink("docs/out", "private");
    replaceByLink("docs/loop", "docs");
    replaceByFifo("docs/pipe.txt");
    write("private/other.csv");
    fs.linkSync(path("private/other.csv"), path("docs/hard.csv"));
    expect(await names()).toEqual(["docs/a.txt"]);
    for (const name of ["link.csv", "out/prices.csv", "loop/a.txt", "pipe.txt", "hard.csv"])
      expect(await refusal(`docs/${name}`), name).toBe("NOT_FOUND");
  });

  it.each([
    ["a registered file", "work/docs/prices.csv", "work/docs/prices.csv", "private/prices.csv", "prices.csv"],
    ["a registered folder", "work/docs", "work/docs", "private", "docs/prices.csv"],
    ["a folder above a file", "work/docs/prices.csv", "work/docs", "private", "prices.csv"],
  ])("no link that has replaced %s", async (_what, registered, replaced, target, name) => {
    const { write, add, names, refusal, replaceByLink } = await newScene();
    write("work/docs/prices.csv");
    await add(registered);
    expect(await names()).toEqual([name]);
    replaceByLink(replaced, target);
    expect([await names(), await refusal(name)]).toEqual([[], "NOT_FOUND"]);
  });

  it("not the new target of a link that was registered", async () => {
    const { write, add, text, replaceByLink } = await newScene();
    write("2026/prices.csv", "public");
    replaceByLink("current", "2026");
    await add("current");
    replaceByLink("current", "private");
    expect(await text("current/prices.csv")).toBe("public");
  });

  describe.each([true, false])(
    "nothing that is swapped in at the last moment (with /proc: %s):",
    (hasProc) => {
      const FILE = "docs/sub/prices.csv";
      it.each([
        ["a link", ({ replaceByLink }) => replaceByLink(FILE, "private/prices.csv")],
        ["a linked folder", ({ replaceByLink }) => replaceByLink("docs/sub", "private")],
        ["a FIFO", ({ replaceByFifo }) => replaceByFifo(FILE)],
        [
          "a linked folder that is taken out again",
          ({ replaceByLink, path, write }) => {
            replaceByLink("docs/sub", "private");
            race.afterOpening = () => {
              fs.unlinkSync(path("docs/sub"));
              write(FILE);
            };
          },
        ],
      ])("%s", async (_what, swap) => {
        const scene = await newScene();
        scene.write(FILE, "public");
        await scene.add("docs");
        race.hasProc = hasProc;
        expect(await scene.text(FILE)).toBe("public");
        race.beforeOpening = () => swap(scene);
        expect(await scene.refusal(FILE)).toBe("NOT_FOUND");
      });
    },
  );

  it("no key file, also one that was put there later", async () => {
    const { write, add, path, names, refusal, profile } = await newScene();
    write("docs/a.txt");
    await add("docs");
    const guard = (name) => ({ kind: "key_file", path: path(`docs/${name}.txt`) });
    await protectKeys(profile, guard("own"));
    await storeKeys(path("config/profiles/agent"), profile.keyring, guard("agent"));
    await storeKeys(path("config/bridges/second"), profile.keyring, guard("second"));
    write("docs/moved.txt");
    vi.stubEnv("AGENTMAIL_KEY_FILE", path("docs/moved.txt"));

    expect(await names()).toEqual(["docs/a.txt"]);
    for (const name of ["own", "agent", "second", "moved"]) {
      expect(await refusal(`docs/${name}.txt`), name).toBe("NOT_FOUND");
      await expect(add(`docs/${name}.txt`)).rejects.toThrow("is a key file");
    }
  });

  it("no folder that agentmail's configuration has moved into", async () => {
    const { write, add, path, names, refusal } = await newScene();
    write("docs/config/notes.txt");
    await add("docs");
    vi.stubEnv("AGENTMAIL_CONFIG_DIR", path("docs/config"));
    expect([await names(), await refusal("docs/config/notes.txt")]).toEqual([[], "NOT_FOUND"]);
  });
});

describe("registering", () => {
  it("refuses what must not be knowledge, and then adds nothing", async () => {
    const { write, add, db, path, replaceByLink, replaceByFifo } = await newScene({ bridgeAt: "srv/bridge" });
    const files = ["good.txt", "config/a.txt", "srv/bridge/a.txt", ".ssh/a.txt", "docs/.a.txt"];
    for (const name of [...files, "twin.txt"]) write(name);
    fs.linkSync(path("twin.txt"), path("hard.txt"));
    replaceByLink("innocent", "config");
    replaceByFifo("pipe.txt");
    for (const [cause, names] of Object.entries({
      "whole home folder": [".", ".."],
      "agentmail's keys and settings": ["config", "config/a.txt", "innocent", "srv", "srv/bridge/a.txt"],
      "is a key file": ["bridge.key"],
      "hidden settings": [".ssh", ".ssh/a.txt"],
      "is hidden": ["docs/.a.txt"],
      "is a hard link": ["hard.txt"],
      "neither a plain file nor a folder": ["pipe.txt"],
      ENOENT: ["missing.txt"],
    }))
      for (const name of names) await expect(add(["good.txt", name]), name).rejects.toThrow(cause);
    expect([everySource(db), readAuditLog(db, 1)]).toEqual([[], []]);
  });

  it("refuses a name that is taken, or that is no plain name", async () => {
    const { write, add, names, db, account } = await newScene();
    for (const name of ["a/terms.md", "b/terms.md"]) write(name);
    await expect(add(["a/terms.md", "b/terms.md"])).rejects.toThrow("already names");
    await expect(add(["a", "b"], "both")).rejects.toThrow("one at a time");
    await expect(registerKnowledge(db, account, [""])).rejects.toThrow("A path is empty");
    await add("a", NFC);
    await add("a", NFD);
    await expect(add("b", NFD.toUpperCase())).rejects.toThrow("already names");
    for (const name of ["", "..", "x/y", "x\\y", ".x", "x\u001b[2J", "x".repeat(121)])
      await expect(add("b", name), name).rejects.toThrow("cannot be a name");
    expect(await names()).toEqual([`${NFC}/terms.md`]);
  });

  it("refuses more than 100 paths", async () => {
    const { write, add, db, account, path } = await newScene();
    write("a.txt");
    db.transaction(() => {
      for (let number = 1; number < KNOWLEDGE_LIMITS.sources; number++)
        saveSource(db, account.id, { name: `${number}`, path: path("a.txt") });
    });
    await add("a.txt", "last");
    await expect(add("a.txt")).rejects.toThrow("at most 100 paths");
  });
});

describe("the download folder", () => {
  it("cannot become knowledge", async () => {
    const { write, add, path, profile, replaceByLink } = await newScene();
    setDownloadFolder(profile, path("work/saved"));
    for (const name of ["work/saved/sub/a.txt", "work/saved-not/a.txt"]) write(name);
    replaceByLink("link", "work/saved");
    for (const name of ["work", "work/saved", "work/saved/sub", "work/saved/sub/a.txt", "link"])
      await expect(add(name), name).rejects.toThrow("the download folder");
    expect(await add("work/saved-not")).toHaveLength(1);
  });

  it("cannot be put among any mail account's knowledge", async () => {
    const { write, db, addAccount, path, profile, replaceByLink } = await newScene();
    for (const name of ["work/docs/a.txt", "loose/b.txt"]) write(name);
    await registerKnowledge(db, addAccount("bob@example.com"), [path("work/docs"), path("loose/b.txt")]);
    replaceByLink("link", "work/docs");
    for (const name of ["work", "work/docs", "work/docs/new", "link/new", "loose"])
      expect(() => setDownloadFolder(profile, path(name)), name).toThrow("registered as knowledge");
    expect([downloadFolder(profile), fs.existsSync(path("work/docs/new"))]).toEqual([null, false]);
  });

  it("silences a folder that it has since been linked into", async () => {
    const { write, add, path, profile, names, replaceByLink } = await newScene();
    write("docs/in/stranger.txt");
    await add("docs");
    setDownloadFolder(profile, path("saved"));
    replaceByLink("saved", "docs/in");
    expect(await names()).toEqual([]);
  });
});

describe("agentmail bridge identity files", () => {
  const files = (...args) => ["identity", "files", ...args];

  it("adds, lists and removes, and logs each change", async () => {
    const { home, path, write, text } = await newScene();
    const { json, command } = builtBridge(home);
    for (const name of ["docs/sub/a.pdf", "v3.csv", "terms.md"]) write(name, "123");
    expect((await command(files("list"))).stdout).toContain("No knowledge files");

    const docs = {
      name: "docs",
      path: path("docs"),
      kind: "folder",
      files: [{ name: "docs/sub/a.pdf", size: 3 }],
    };
    expect(await json(files("add", "docs/", "terms.md"))).toMatchObject({
      account: "ann@example.com",
      added: [docs, { name: "terms.md", kind: "file" }],
    });
    const { stdout } = await command(files("add", "v3.csv", "--as", "Price list"));
    expect([stdout, await text("Price list")]).toEqual([
      `Registered ${path("v3.csv")} as Price list.\n`,
      "123",
    ]);

    fs.rmSync(path("terms.md"));
    const warning = `terms.md gives nothing: ${path("terms.md")} cannot be read (ENOENT).`;
    expect((await command(files("list"))).stdout.split("\n").map((line) => line.split(/ {2,}/))).toEqual([
      ["NAME", "BYTES", "PATH"],
      ["docs", "-", path("docs")],
      ["docs/sub/a.pdf", "3", path("docs/sub/a.pdf")],
      ["Price list", "3", path("v3.csv")],
      ["terms.md", "-", path("terms.md")],
      [warning],
      [""],
    ]);

    expect(await json(files("remove", "price list"))).toMatchObject({ name: "Price list", removed: true });
    expect(fs.existsSync(path("v3.csv"))).toBe(true);
    expect(await json(files("list"))).toMatchObject({
      registered: [docs, { kind: null }],
      warnings: [warning],
    });
    const by = { actor: "owner", account: "ann@example.com" };
    expect((await json(["log"])).entries).toMatchObject([
      { ...by, action: "add_knowledge", detail: { added: [{ name: "docs" }, { name: "terms.md" }] } },
      { ...by, action: "add_knowledge", detail: { added: [{ name: "Price list", path: path("v3.csv") }] } },
      { ...by, action: "remove_knowledge", detail: { name: "Price list" } },
    ]);
  });

  it("takes a profile and a mail account, and says why it refuses", async () => {
    const { home, write, addAccount, db } = await newScene({ bridgeAt: "config/bridges/work" });
    const { command } = builtBridge(home);
    const bob = addAccount("bob@example.com");
    write("terms.md");
    const run = (...args) => command(files(...args, "--profile", "work"));
    const refusal = (cause) => ({ status: 1, stderr: expect.stringContaining(cause) });
    expect(await run("add", "terms.md")).toMatchObject(refusal("Name one with --account"));
    expect(await run("add", ".", "--account", bob.address)).toMatchObject(refusal("whole home folder"));
    expect((await run("add", "terms.md", "--account", bob.address)).status).toBe(0);
    expect(await run("remove", "terms.md", "--account", "ann@example.com")).toMatchObject(
      refusal("Nothing is registered"),
    );
    expect(await listKnowledge(db, bob.id)).toEqual([{ name: "terms.md", size: 8 }]);
  });
});
