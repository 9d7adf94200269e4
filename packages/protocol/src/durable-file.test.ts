import fs from "node:fs";
import { join } from "node:path";
import { describe, expect, it, onTestFinished } from "vitest";
import { scratchFolder } from "../../../test/support/databases.ts";
import { canMount, mountLoopDisk, mountSmallDisk } from "../../../test/support/small-disk.ts";
import { createFile, makeFolder, moveIntoPlace, replaceFile, syncTree } from "./durable-file.ts";

const read = (path) => fs.readFileSync(path, "utf8");

it("creates a file only under a free name", async () => {
  const path = join(scratchFolder(), "key");
  await createFile(path, "first");
  await expect(createFile(path, "second")).rejects.toMatchObject({ code: "EEXIST" });
  expect(read(path)).toBe("first");
});

it.skipIf(process.platform === "win32")("replaces the file behind a link, and keeps its mode", async () => {
  const folder = scratchFolder();
  const [real, link] = [join(folder, "real"), join(folder, "link")];
  fs.writeFileSync(real, "old");
  fs.chmodSync(real, 0o664);
  fs.symlinkSync(real, link);
  await replaceFile(link, "new");
  expect([read(real), fs.statSync(real).mode & 0o777]).toEqual(["new", 0o664]);
  await replaceFile(link, "secret", 0o600);
  expect([read(real), fs.statSync(real).mode & 0o777]).toEqual(["secret", 0o600]);
  expect(fs.readdirSync(folder).sort()).toEqual(["link", "real"]);
});

describe.runIf(canMount())("on a disk of its own (needs root on Linux)", () => {
  it("keeps the old file, and leaves no other, when only a part of the new one fits", async () => {
    const disk = mountSmallDisk(1);
    onTestFinished(disk.remove);
    const [path, tooMuch] = [join(disk.path, "keys"), Buffer.alloc(2 * 1024 * 1024)];
    await createFile(path, "old");
    await expect(replaceFile(path, tooMuch)).rejects.toMatchObject({ code: "ENOSPC" });
    await expect(createFile(`${path}2`, tooMuch)).rejects.toMatchObject({ code: "ENOSPC" });
    expect([read(path), fs.readdirSync(disk.path)]).toEqual(["old", ["keys"]]);
  });

  it("loses nothing to a power cut that follows each kind of write", async () => {
    const disk = mountLoopDisk();
    onTestFinished(disk.remove);
    const at = (name) => join(disk.path, name);
    await makeFolder(at("one/two"));
    disk.cutPower();
    await createFile(at("one/two/file"), "old");
    disk.cutPower();
    expect(read(at("one/two/file"))).toBe("old");
    await replaceFile(at("one/two/file"), "new");
    disk.cutPower();
    expect(read(at("one/two/file"))).toBe("new");

    fs.writeFileSync(at("one/two/plain"), "plain");
    await syncTree(at("one"));
    await moveIntoPlace(at("one"), at("moved"));
    disk.cutPower();
    expect(read(at("moved/two/plain"))).toBe("plain");
  });
});
