import { createHash, randomBytes } from "node:crypto";
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { registerKnowledge } from "../../apps/bridge/src/knowledge/registry.ts";
import { Findings } from "../../packages/reader/src/findings.ts";
import { contentOf, declaredNameOf, splitParts } from "../../packages/reader/src/mime/parts.ts";
import { scratchFolder } from "../support/databases.ts";
import { findDovecot } from "../support/dovecot.ts";
import { letter, useBridges } from "./world.ts";

const MIB = 1024 * 1024;
const MAIL = { to: ["friend@example.org"], subject: "The prices", body: "As promised" };
const HOSTS = [
  { name: "Graph's stand-in", graph: true, sentFolder: "Sent Items" },
  ...(findDovecot() ? [{ name: "Dovecot", graph: false, sentFolder: "Sent" }] : []),
];

const sha256 = (content) => createHash("sha256").update(content).digest("hex");

async function filesIn(raw) {
  const flat = (part) => [part, ...part.children.flatMap(flat)];
  const files = {};
  for (const part of flat(await splitParts(Buffer.from(raw), new Findings()))) {
    const name = declaredNameOf(part, new Findings());
    if (name) files[name] = sha256(await contentOf(part));
  }
  return files;
}

describe.each(HOSTS)("attaching files on $name", ({ graph, sentFolder }) => {
  const world = useBridges({ graph });

  async function withFiles(files, account = {}) {
    const scene = await world.scene({ account });
    const folder = scratchFolder();
    const paths = Object.keys(files).map((name) => join(folder, name));
    for (const [name, content] of Object.entries(files)) writeFileSync(join(folder, name), content);
    await registerKnowledge(scene.profile.db, scene.account, paths);
    return { ...scene, paths };
  }

  it("sends the approved bytes, however large, and keeps them in Sent", async () => {
    const files = {
      "Preise für März.csv": "item;price\nquinces;4,50\r",
      "brochure.pdf": randomBytes(6 * MIB),
    };
    const { agent, owner, person, receive, sent, contents } = await withFiles(files);
    const { id } = await receive(letter({ subject: "Prices?" }));
    const attachments = Object.keys(files);
    const { request_id, preview } = await agent.ok("reply_mail", {
      message_id: id,
      body: "Here",
      attachments,
    });
    const digests = Object.fromEntries(attachments.map((name) => [name, sha256(files[name])]));
    const { action } = await person.ok("GET", `/approvals/${request_id}`);
    expect([preview.attachments, Object.fromEntries(action.fields).Attachments]).toEqual([
      attachments,
      [
        `Preise für März.csv (24 bytes, SHA-256 ${digests[attachments[0]]})`,
        `brochure.pdf (6,291,456 bytes, SHA-256 ${digests[attachments[1]]})`,
      ],
    ]);

    await owner.approve(request_id);
    expect((await agent.ok("reply_mail", { request_id })).status).toBe("executed");
    const copies = [...sent(), ...(await contents(sentFolder))];
    expect(await Promise.all(copies.map(({ raw }) => filesIn(raw)))).toEqual([digests, digests]);
  });

  it("sends nothing if a file has changed or gone since the request", async () => {
    const { agent, owner, paths, sent } = await withFiles({ "a.txt": "one", "b.txt": "two" });
    async function refusalAfter(name, change) {
      const { request_id } = await agent.ok("send_mail", { ...MAIL, attachments: [name] });
      await owner.approve(request_id);
      change();
      return (await agent.refused("send_mail", { request_id })).message;
    }
    expect(await refusalAfter("a.txt", () => writeFileSync(paths[0], "eno"))).toContain("has changed");
    expect(await refusalAfter("b.txt", () => rmSync(paths[1]))).toContain('no knowledge file "b.txt"');
    expect(sent()).toEqual([]);
  });

  it("refuses a path, a file named twice, and too much together", async () => {
    const half = Buffer.alloc(13 * MIB);
    const { agent, paths, record } = await withFiles({ "a.pdf": half, "b.pdf": half });
    const refusal = async (...attachments) =>
      (await agent.refused("send_mail", { ...MAIL, attachments })).message;
    expect(await refusal(paths[0])).toContain("no knowledge file");
    expect(await refusal("a.pdf", "a.pdf")).toContain("a second file");
    expect(await refusal("a.pdf", "b.pdf")).toContain("over 25 MiB together");
    expect(record()).toEqual([]);
  });

  it("does not give away what a placeholder hides when it is named as a file", async () => {
    const { agent, receive } = await withFiles({ "a.txt": "one" }, { masked: true });
    const { from } = await receive(letter());
    expect(from).toMatch(/^\[EMAIL_\d\]$/);
    expect((await agent.refused("send_mail", { ...MAIL, attachments: [from] })).message).toContain(
      `file "${from}"`,
    );
  });
});
