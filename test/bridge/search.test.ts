import { describe, expect, it } from "vitest";
import { findDovecot } from "../support/dovecot.ts";
import { letter, pagesOf, useBridges } from "./world.ts";

describe.skipIf(!findDovecot())("search_mail", () => {
  const world = useBridges();
  const found = async (agent, args) =>
    (await agent.ok("search_mail", args)).messages.map(({ subject }) => subject).sort();
  const indexed = (agent, count) =>
    expect
      .poll(async () => (await agent.ok("index_status")).folders[0], { timeout: 90_000 })
      .toMatchObject({ indexed: count, remaining: 0 });

  it("merges the index with the provider, and works without the provider", async () => {
    const { dovecot } = world;
    async function before(user) {
      const receivedAt = new Date("2020-05-05T10:00:00Z");
      await dovecot.deliver(
        user,
        letter({ subject: "Accents", body: "Un café à Zürich, from a@b.com" }),
        "INBOX",
        { receivedAt },
      );
      await dovecot.deliver(
        user,
        letter({ subject: "Chinese", body: "請確認訂單內容", from: "Supplier <orders@example.org>" }),
      );
      await dovecot.deliver(user, letter({ subject: "Archived", body: "The cafe is shut" }), "Archive");
      await dovecot.deliver(user, letter({ subject: "Binned", body: "The cafe was shut" }), "Trash");
    }
    const { agent, profile } = await world.scene({ before, account: { indexed: ["INBOX"] } });
    await indexed(agent, 2);
    expect(await found(agent, { query: "cafe" })).toEqual(["Accents", "Archived"]);
    expect(await found(agent, { query: "cafe", folder: "Trash" })).toEqual(["Binned"]);
    expect(await found(agent, { query: "cafe", until: "2020-05-06" })).toEqual(["Accents"]);
    const unset = {
      folder: "null",
      from: "null",
      to: "None",
      since: "null",
      limit: "null",
      toolCallId: "call_1",
    };
    expect(await found(agent, { query: "cafe", ...unset })).toEqual(["Accents", "Archived"]);
    expect(await agent.ok("search_mail", { query: "cafe", subject: "null" })).toMatchObject({
      messages: [],
      warnings: [expect.stringContaining('"subject" was searched for as a word')],
    });
    const fromIndex = [
      [{ query: "訂單" }, ["Chinese"]],
      [{ query: "單訂" }, []],
      [{ query: "a@b.com zuri" }, ["Accents"]],
      [{ query: '"cafe a zurich"' }, ["Accents"]],
      [{ query: '"zurich a cafe"' }, []],
      [{ query: 'NEAR( " * ^ subject:x OR' }, []],
      [{ query: "- cafe" }, ["Accents"]],
      [{ from: "orders@example.org" }, ["Chinese"]],
      [{ subject: "cafe" }, []],
      [{ since: "2021-01-01" }, ["Chinese"]],
      [{ query: "cafe", folder: "Inbox" }, ["Accents"]],
    ];
    for (const [args, subjects] of fromIndex)
      expect([args, await found(agent, { ...args, index_only: true })]).toEqual([args, subjects]);
    expect((await agent.refused("search_mail", { since: "last week" })).message).toContain('"since"');
    expect(profile.db.all("select * from record where actor <> 'owner'")).toEqual([]);

    await dovecot.stop();
    const { messages, warnings } = await agent.ok("search_mail", { query: "CAFE" });
    expect(messages).toMatchObject([
      { subject: "Accents", read: null, snippet: "Un café à Zürich, from a@b.com" },
    ]);
    expect(warnings[0]).toContain("Only the local index");
    expect((await agent.ok("read_message", { id: messages[0].id })).body).toContain("Zürich");
    expect((await agent.refused("search_mail", { query: "cafe", folder: "Archive" })).code).toBe(
      "PROVIDER_ERROR",
    );
    await dovecot.start();
  });

  it("follows new, moved and renumbered mail, and gives each match once", async () => {
    const before = (user) =>
      world.dovecot.fill(user, 230, (number) =>
        letter({ subject: `Bulk ${number}`, body: number % 5 ? "other" : "needle" }),
      );
    const { agent, receive, user } = await world.scene({ before, account: { indexed: ["INBOX"] } });
    await indexed(agent, 230);
    const all = async (more) =>
      (await pagesOf(agent, "search_mail", { query: "needle", limit: 20, ...more })).flatMap(({ messages }) =>
        messages.map(({ id }) => id),
      );
    const ids = await all();
    expect([ids.length, new Set(ids).size]).toEqual([46, 46]);
    expect((await all({ index_only: true })).sort()).toEqual(ids.toSorted());

    await receive(letter({ subject: "Late", body: "needle" }));
    await indexed(agent, 231);
    await agent.ok("move_messages", { message_ids: ids.slice(0, 6), to_folder: "Archive" });
    await indexed(agent, 225);
    await world.dovecot.changeUidValidity(user);
    await world.dovecot.deliver(user, letter({ subject: "Later", body: "needle" }));
    await indexed(agent, 226);
    expect(await all()).toEqual(expect.arrayContaining(ids));
    expect([(await all()).length, (await all({ index_only: true })).length]).toEqual([48, 42]);
    await expect.poll(agent.subjects).toEqual(["Late", "Later"]);
  });

  describe("with copies of a message", () => {
    const SUBJECTS = ["4", "3", "2", "1", "0"];
    async function before(user) {
      for (const subject of SUBJECTS) {
        const raw = letter({ subject, body: "needle" });
        const receivedAt = new Date(Date.UTC(2020, 0, 1 + Number(subject)));
        for (const folder of ["INBOX", "INBOX"])
          await world.dovecot.deliver(user, raw, folder, { receivedAt });
      }
    }
    const paged = async (agent, tool, args) =>
      (await pagesOf(agent, tool, { limit: 3, ...args })).flatMap(({ messages }) =>
        messages.map(({ subject }) => subject),
      );

    it("pages through every match, from the provider or the index", async () => {
      const { agent } = await world.scene({ before, account: { indexed: ["INBOX"] } });
      await indexed(agent, 10);
      for (const source of [{ unread_only: true }, { index_only: true }])
        expect(await paged(agent, "search_mail", { query: "needle", ...source })).toEqual(SUBJECTS);
    });

    it("lists both, also where a page ends between them", async () => {
      const { agent } = await world.scene({ before });
      expect(await paged(agent, "list_messages", { folder: "INBOX" })).toEqual(
        SUBJECTS.flatMap((subject) => [subject, subject]),
      );
    });
  });
});
