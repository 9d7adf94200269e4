import { writeFileSync } from "node:fs";
import { join } from "node:path";
import iconv from "iconv-lite";
import { expect, it } from "vitest";
import { learnFromEdit, learnFromNote } from "../../apps/bridge/src/knowledge/memory/lessons.ts";
import { openProfile } from "../../apps/bridge/src/store/profile.ts";
import { describeBuiltBridge, eventually } from "./command-world.ts";
import { letter } from "./world.ts";

describeBuiltBridge("bridge identity", (world) => {
  it("sets, shows and clears identities, files and patterns, and a running bridge follows", async () => {
    const { bridge, machine, agent, user, refused } = await world.running({ toolsets: ["knowledge"] });
    await world.dovecot.deliver(user, letter(), "Sales/Trade");
    const write = (name, content) => writeFileSync(join(machine.home, name), content);
    const identity = (...args) => bridge.json(["identity", ...args]);
    const refusal = (...args) => refused(["identity", ...args]);
    write("signature.txt", iconv.encode("-- \r\nMüller & Söhne\r\n“Büro”\r\n", "windows-1252"));
    write("about.txt", Buffer.from("\ufeffA grocer in Köln.\r\n", "utf16le"));
    write("about.rtf", "{\\rtf1 A grocer}");
    write("trade.csv", "a;1");

    const whole = {
      name: "Müller",
      about: "A grocer in Köln.",
      tone: null,
      signature: "Müller & Söhne\n“Büro”",
    };
    await identity(
      "set",
      "--name",
      "Müller",
      "--about-file",
      "about.txt",
      "--signature-file",
      "signature.txt",
    );
    await identity("set", "--folder", "Sales/Trade", "--tone", "Brief", "--no-signature");
    await identity("files", "add", "trade.csv", "--folder", "Sales");
    expect((await bridge.json(["accounts", "list"])).accounts[0].signature).toBe(whole.signature);
    const trade = { ...whole, tone: "Brief", signature: null };
    await eventually(() => agent.call("get_identity", { folder: "Sales/Trade" }).catch(String)).toMatchObject(
      trade,
    );
    expect(
      (await agent.call("search_knowledge", { query: "a", folder: "Sales/Trade" })).matches,
    ).toHaveLength(1);
    await world.dovecot.deliver(
      user,
      letter({ body: "Pourriez-vous nous envoyer votre nouveau catalogue ?" }),
    );
    expect(
      (await agent.call("sender_history", { address: "sender@example.net" })).correspondent.language,
    ).toBe("fr");

    expect(await refusal("set", "--folder", "trade", "--tone", "x")).toContain('Did you mean "Sales/Trade"?');
    expect(await refusal("set", "--tone", "Warm", "--about", "x".repeat(4_001))).toContain("4001 characters");
    expect(await refusal("set", "--about-file", "about.rtf")).toContain("Save it as plain text");
    expect(await refusal("clear", "--folder", "INBOX")).toContain("no identity of its own");
    expect(await refusal("files", "remove", "trade.csv")).toContain('with --folder "Sales"');
    expect(await identity("show")).toMatchObject({ ...whole, folders: ["Sales", "Sales/Trade"] });
    expect(await identity("clear", "signature", "--folder", "Sales/Trade")).toMatchObject({
      ...{ ...whole, tone: "Brief" },
      inherited: ["name", "about", "signature"],
    });
    expect(await identity("clear")).toMatchObject({ name: null, about: null, signature: null });

    const { db } = await openProfile(bridge.folder, async () => "");
    const occasion = { account: 1, correspondents: ["anna@example.org"], at: 0 };
    learnFromEdit(db, { ...occasion, before: "Dear Anna", after: "Hi Anna" });
    learnFromNote(db, { ...occasion, note: "Too long" });
    db.close();
    expect((await bridge.command(["identity", "patterns"])).stdout.split("\n")).toEqual([
      "2  1970-01-01T00:00:00Z  anna@example.org",
      "    Note: Too long",
      "1  1970-01-01T00:00:00Z  anna@example.org",
      '    Changed "Dear" to "Hi"',
      "",
    ]);
    expect(await refusal("patterns", "forget", "1", "3")).toContain('no pattern "3"');
    expect((await identity("patterns", "forget", "2")).forgotten).toBe(1);
    expect((await identity("patterns")).patterns).toMatchObject([{ id: 1 }]);
    expect(JSON.stringify(await bridge.json(["log"])) + bridge.log()).not.toMatch(
      /grocer|Söhne|Too long|catalogue/,
    );
  });
});
