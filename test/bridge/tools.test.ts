import { promises as fs, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import { join } from "node:path";
import { describe, expect, it, vi } from "vitest";
import { writeSetting } from "../../apps/bridge/src/store/settings.ts";
import { scratchFolder } from "../support/databases.ts";
import { findDovecot } from "../support/dovecot.ts";
import { pngOf } from "../support/pictures.ts";
import { letter, letterWithFiles, pagesOf, useBridges } from "./world.ts";

const SERVERS = [
  { name: "a full Dovecot", weak: false, trash: "Trash", junk: "Junk", drafts: "Drafts", sent: "Sent" },
  {
    name: "a weak Dovecot",
    weak: true,
    trash: "Papierkorb",
    junk: "Spam",
    drafts: "Entwürfe",
    sent: "Gesendet",
  },
  {
    name: "Graph's stand-in",
    graph: true,
    trash: "Deleted Items",
    junk: "Junk Email",
    drafts: "Drafts",
    sent: "Sent Items",
  },
];

describe.skipIf(!findDovecot()).each(SERVERS)(
  "the tools on $name",
  ({ weak, graph, trash, junk, drafts, sent }) => {
    const world = useBridges({ weak, graph });

    it("page through a folder while it changes, and in other orders", async () => {
      const subjects = Array.from({ length: 12 }, (_, number) => `Number ${String(number).padStart(2, "0")}`);
      async function before(user) {
        // Four to a second, so that pages end among equals.
        for (const [number, subject] of subjects.entries())
          await world.host.deliver(user, letter({ subject }), "INBOX", {
            receivedAt: new Date(1_700_000_000_000 + (number >> 2) * 1000),
          });
      }
      const { agent } = await world.scene({ before });
      const subjectsOf = (pages) => pages.flatMap(({ messages }) => messages.map(({ subject }) => subject));
      expect(subjectsOf(await pagesOf(agent, "list_messages", { limit: 3 }))).toEqual(subjects.toReversed());
      expect(subjectsOf(await pagesOf(agent, "list_messages", { limit: 5, order: "subject" }))).toEqual(
        subjects,
      );

      const first = await agent.ok("list_messages", { limit: 4, unread_only: true });
      await agent.ok("set_flags", {
        message_ids: first.messages.map(({ id }) => id).join(","),
        read: true,
        flagged: "true",
      });
      const rest = await agent.ok("list_messages", { unread_only: true, before: first.next_before });
      expect(subjectsOf([rest])).toEqual(subjects.slice(0, 8).reverse());
      expect((await agent.ok("list_messages", { limit: 1 })).messages[0]).toMatchObject({
        read: true,
        flagged: true,
      });
      expect((await agent.ok("list_folders")).folders).toContainEqual({
        folder: "INBOX",
        role: "inbox",
        total: 12,
        unread: 8,
      });
      expect((await agent.refused("list_messages", { folder: "Nowhere" })).message).toContain("Nowhere");
    });

    it("move, copy and rename under lasting ids, and deliver nothing twice", async () => {
      const { agent, receive, subjectsIn, record, user } = await world.scene();
      const { id } = await receive(letter({ subject: "Wandering" }));
      const [projects, renamed] = ["Aufträge", "Erledigt"];
      await agent.ok("create_folder", { folder: projects });
      await agent.ok("move_messages", { message_ids: [id], to_folder: projects });
      expect([await subjectsIn("INBOX"), await subjectsIn(projects)]).toEqual([[], ["Wandering"]]);
      await agent.ok("rename_folder", { folder: projects, new_name: renamed });
      expect((await agent.ok("list_messages", { folder: renamed })).messages[0].id).toBe(id);
      const {
        message_ids: [copy],
      } = await agent.ok("copy_messages", { message_ids: [id], to_folder: "inbox" });
      expect((await agent.ok("read_message", { id: copy })).folder).toBe("INBOX");

      await world.host.renameFolder(user, renamed, "Elsewhere");
      await agent.ok("move_messages", { message_ids: [copy], to_folder: "Elsewhere" });
      expect((await agent.ok("read_message", { id, detail: "headers" })).folder).toBe("Elsewhere");
      await receive(letter({ subject: "Next" }));
      expect(await agent.subjects()).toEqual(["Wandering", "Next"]);
      expect(record().slice(0, 4)).toEqual([
        "create_folder started",
        "create_folder done",
        "move_messages started",
        "move_messages done",
      ]);
    });

    it("put nothing into Trash or Junk without approval, and delete nothing with it", async () => {
      const { agent, receive, subjectsIn, approved, owner, person } = await world.scene();
      const { id } = await receive(letter({ subject: "Precious" }));
      const [keep, empty] = ["Keep", "Empty"];
      for (const folder of [keep, empty]) await agent.ok("create_folder", { folder });
      for (const bin of [
        trash,
        junk,
        trash.toUpperCase(),
        `${trash}/Deeper`,
        `${trash}.Deeper`,
        ` ${trash}/`,
        "Deleted Items",
        `INBOX/${trash}`,
      ]) {
        const order = { message_ids: [id], to_folder: bin };
        if (bin === junk) expect((await agent.ok("move_messages", order)).status).toBe("approval_required");
        else expect((await agent.refused("move_messages", order)).message).toContain("trash_messages");
        expect((await agent.refused("copy_messages", order)).message).toContain("trash_messages");
        expect((await agent.refused("rename_folder", { folder: keep, new_name: bin })).message).toContain(
          "trash_folder",
        );
        expect((await agent.refused("create_folder", { folder: bin })).code).toBe("FORBIDDEN");
      }
      for (const folder of ["INBOX", trash, sent]) {
        expect((await agent.refused("rename_folder", { folder, new_name: "Plain" })).code).toBe("FORBIDDEN");
        expect(await agent.call("trash_folder", { folder })).toHaveProperty("error");
      }
      expect((await agent.refused("set_flags", { message_ids: [id], deleted: true })).code).toBe(
        "VALIDATION_ERROR",
      );

      const { request_id } = await agent.ok("trash_folder", { folder: empty });
      await owner.approve(request_id);
      await agent.ok("move_messages", { message_ids: [id], to_folder: empty });
      expect((await agent.refused("trash_folder", { request_id })).message).toContain("has changed");
      expect((await approved("trash_folder", { folder: empty })).result.provider_result).toEqual({
        folder: `${trash}/Empty`,
      });
      expect(await subjectsIn(`${trash}/Empty`)).toEqual(["Precious"]);

      await agent.ok("move_messages", { message_ids: [id], to_folder: keep });
      const held = await agent.ok("trash_messages", { message_ids: [id] });
      expect(JSON.stringify((await person.ok("GET", `/approvals/${held.request_id}`)).action)).toContain(
        "sender@example.net: Precious",
      );
      expect(await subjectsIn(keep)).toEqual(["Precious"]);
      expect((await approved("trash_messages", { message_ids: [id] })).result.provider_result.trashed).toBe(
        1,
      );
      expect([await subjectsIn(keep), await subjectsIn(trash)]).toEqual([[], ["Precious"]]);
    });

    it.each([
      ["while the request is made", "fingerprint", { error: { code: "FORBIDDEN" } }],
      ["while it is carried out", "renameFolder", { result: { status: "executed" } }],
    ])("trash no mail that is slipped into an empty folder %s", async (_, step, outcome) => {
      const { agent, receive, approved, bridge, account, record } = await world.scene();
      const { id } = await receive(letter({ subject: "Precious" }));
      await agent.ok("create_folder", { folder: "Empty" });
      const { provider } = bridge.accounts.get(account.id);
      const real = provider[step];
      let moving = null;
      vi.spyOn(provider, step).mockImplementationOnce(async (...args) => {
        const described = vi.spyOn(provider, "describe");
        moving = agent.call("move_messages", { message_ids: [id], to_folder: "Empty" });
        await expect.poll(record).toContain("move_messages started");
        // Unless it is made to wait its turn.
        if (described.mock.calls.length > 0) await moving;
        return real(...args);
      });
      const reply = await approved("trash_folder", { folder: "Empty" });
      await moving;
      expect((await agent.ok("read_message", { id, detail: "headers" })).folder).not.toContain(trash);
      expect(reply).toMatchObject(outcome);
    });

    it("make drafts, and change only their own", async () => {
      const before = (user) =>
        world.host.deliver(user, letter({ subject: "The owner's draft" }), drafts, { flags: ["\\Draft"] });
      const {
        agent,
        receive,
        contents,
        subjectsIn,
        sent: outgoing,
      } = await world.scene({
        toolsets: ["draft"],
        before,
        account: { signature: "Regards" },
      });
      const { id } = await receive(
        letter({ subject: "Grüße", headers: { "Message-ID": "<question@example.net>" } }),
      );
      const draft = await agent.ok("create_draft", {
        reply_to_id: id,
        body: "First thoughts",
        bcc: "hidden@example.org",
      });
      expect(await agent.ok("edit_draft", { draft_id: draft.id, body: "Second thoughts" })).toMatchObject({
        id: draft.id,
        folder: drafts,
      });
      const [, { raw, subject, flags }] = await contents(drafts);
      expect([subject, flags.includes("\\Draft")]).toEqual(["Re: Grüße", true]);
      for (const part of [
        "Second thoughts",
        "Regards",
        "To: sender@example.net",
        "Bcc: hidden@example.org",
        "In-Reply-To: <question@example.net>",
      ])
        expect(raw).toContain(part);
      expect((await contents(trash))[0].raw).toContain("First thoughts");

      const owners = (await agent.ok("list_messages", { folder: drafts })).messages.find(
        (row) => row.id !== draft.id,
      );
      for (const draft_id of [owners.id, id])
        expect((await agent.refused("edit_draft", { draft_id, body: "Mine now" })).code).toBe("FORBIDDEN");
      expect([await subjectsIn(drafts), outgoing()]).toEqual([["The owner's draft", "Re: Grüße"], []]);
      expect((await agent.refused("send_mail", { to: "a@example.org", subject: "s", body: "b" })).code).toBe(
        "NOT_FOUND",
      );
      expect((await agent.refused("reply", { id, body: "Sent after all" })).code).toBe("FORBIDDEN");
    });

    it("show a conversation with both of its sides", async () => {
      const { agent, receive, approved, sent: outgoing } = await world.scene();
      const first = await receive(
        letter({ subject: "Plan", body: "One", headers: { "Message-ID": "<one@example.net>" } }),
      );
      const { result } = await approved("reply", { id: first.id, body: "Two" });
      const references = `<one@example.net> ${result.provider_result.message_id}`;
      const third = letter({
        subject: "Re: Plan",
        body: "Three",
        headers: { References: references, Date: new Date(Date.now() + 9_000).toUTCString() },
      });
      expect((await receive(third)).thread_id).toBe(first.id);
      const pages = await pagesOf(agent, "get_thread", { thread_id: first.id, limit: 2 });
      expect(pages.map(({ messages }) => messages.length)).toEqual([2, 1]);
      const shown = pages.flatMap(({ messages }) =>
        messages.map(({ body, folder }) => `${body} in ${folder}`),
      );
      expect(shown.sort()).toEqual(["One in INBOX", "Three in INBOX", `Two in ${sent}`]);
      expect([await agent.unreadIds(), outgoing().length]).toEqual([[], 1]);
      const joining = { to: "echo", subject: "s", body: "b" };
      for (const more of [{ thread_id: first.id }, { in_reply_to: first.id }])
        expect((await agent.refused("send_message", { ...joining, ...more })).code).toBe("VALIDATION_ERROR");
    });

    it("show a picture of up to 3.75 MB, and say how to get a larger one", async () => {
      const { agent, receive } = await world.scene();
      const [fitting, larger] = [pngOf(1100, 1100), pngOf(1200, 1200)];
      const files = [fitting, larger].map((picture, at) => [`${at}.png`, "image/png", picture]);
      const { id } = await receive(letterWithFiles(files));
      const { image } = await agent.ok("read_attachment", { id, name: "0.png", as: "image" });
      expect(Buffer.from(image, "base64").equals(fitting)).toBe(true);
      expect(await agent.refused("read_attachment", { id, name: "1.png", as: "image" })).toMatchObject({
        code: "MESSAGE_TOO_LARGE",
        message: expect.stringContaining("save_attachment"),
      });
    });

    it("read attachments, and save them only as new files in the download folder", async () => {
      const { agent, receive, profile } = await world.scene();
      const picture = pngOf(100, 130);
      const files = [
        ["../../.profile", "text/csv", "item;price\nbolt;1,50"],
        ["photo.png", "image/png", picture],
      ];
      const { id } = await receive(letterWithFiles(files));
      const [{ name }] = (await agent.ok("read_message", { id })).attachments;
      expect((await agent.ok("read_attachment", { id, name })).text).toContain("1,50");
      expect((await agent.ok("read_attachment", { id, name, query: "bolt" })).match_count).toBe(1);
      expect((await agent.ok("read_message", { id })).attachments[1].read_as).toBe("image");
      const shown = await agent.ok("read_attachment", { id, name: "photo.png", as: "image" });
      expect(shown).toMatchObject({ image: picture.toString("base64"), trust: "external" });
      const start = await agent.ok("read_attachment", { id, name: "PHOTO.png" });
      const second = await agent.ok("read_attachment", { id, name: "photo.png", offset: start.next_offset });
      const last = await agent.ok("read_attachment", { id, name: "photo.png", offset: second.next_offset });
      expect(Buffer.from(start.base64 + second.base64 + last.base64, "base64").equals(picture)).toBe(true);

      expect((await agent.refused("save_attachment", { message_id: id, name })).message).toContain(
        "bridge downloads",
      );
      const [downloads, elsewhere] = [scratchFolder(), scratchFolder()];
      writeSetting(profile.db, "downloads", downloads);
      symlinkSync(join(elsewhere, "target"), join(downloads, "photo.png"));
      const save = async (file) => (await agent.ok("save_attachment", { message_id: id, name: file })).path;
      expect([await save("photo.png"), await save("photo.png")]).toEqual([
        join(downloads, "photo (2).png"),
        join(downloads, "photo (3).png"),
      ]);
      expect(readFileSync(join(downloads, "photo (2).png")).equals(picture)).toBe(true);
      const noHandle = Object.assign(new Error("Too many open files"), { code: "EMFILE", syscall: "open" });
      const opening = vi.spyOn(fs, "open").mockRejectedValueOnce(noHandle);
      syncBuiltinESMExports();
      const { error } = await agent.call("save_attachment", { message_id: id, name: "photo.png" });
      opening.mockRestore();
      syncBuiltinESMExports();
      expect([error.code, readdirSync(downloads).includes("photo.png")]).toEqual(["UNAVAILABLE", true]);
      await save(name);
      expect(
        readdirSync(downloads).filter((file) => file.includes("profile") && !file.startsWith(".")),
      ).toHaveLength(1);
      expect(readdirSync(elsewhere)).toEqual([]);
    });
  },
);
