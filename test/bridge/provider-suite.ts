// What every MailProvider must do. It knows no protocol.
import { randomUUID } from "node:crypto";
import { beforeEach, describe, expect, onTestFinished, test } from "vitest";
import type { MailProvider } from "../../apps/bridge/src/providers/mail-provider.ts";

/** One new, empty account, and the ways to reach it behind the provider's back. */
export interface Harness {
  provider: MailProvider;
  address: string;
  deliver(raw: Buffer, folder?: string, more?: { read?: boolean; receivedAt?: Date }): Promise<void>;
  /** As another mail program would, for good. */
  destroy(folder: string, subject: string): Promise<void>;
  /** Voids every cursor of the folder, and where the service can, every ref. */
  resync(folder: string): Promise<void>;
  outage: { begin(): Promise<void>; end(): Promise<void> };
  outgoing: {
    received: { from: string; to: string[]; raw: Buffer }[];
    /** Where there is an envelope. */
    refuse?(address: string): void;
    /** The next message is taken, and its answer lost. */
    loseAnswer(): void;
  };
  withWrongPassword(): MailProvider;
}

export function mail(subject, { body = "Nothing much.", ...fields } = {}) {
  const header = {
    From: "sender@outside.example",
    To: "owner@mail.example",
    Subject: /^[ -~]*$/.test(subject) ? subject : `=?UTF-8?B?${Buffer.from(subject).toString("base64")}?=`,
    "Message-ID": `<${randomUUID()}@outside.example>`,
    "MIME-Version": "1.0",
    "Content-Type": "text/plain; charset=utf-8",
    ...fields,
  };
  const lines = Object.entries(header).flatMap(([name, value]) =>
    value === null ? [] : `${name}: ${value}`,
  );
  return Buffer.from(`${lines.join("\r\n")}\r\n\r\n${body}\r\n`);
}

const day = (date) => new Date(`2026-03-${date}Z`);

export const subjects = (messages) =>
  messages.map(({ head }) =>
    /^Subject: (.*)/m
      .exec(Buffer.from(head).toString())?.[1]
      .replace(/=\?UTF-8\?B\?(.*)\?=/, (_, encoded) => Buffer.from(encoded, "base64").toString()),
  );

export async function collect(iterable) {
  const items = [];
  for await (const item of iterable) items.push(item);
  return items;
}

/** The ProviderError that a call ends with. */
export async function failureOf(call) {
  const error = await call.then(
    () => new Error("The call succeeded"),
    (thrown) => thrown,
  );
  if (error.name !== "ProviderError") throw error;
  return error;
}

export const faultOf = async (call) => (await failureOf(call)).fault;

export async function listed(provider, folder = "INBOX", criteria = {}, order = "oldest") {
  return (await provider.list(folder, criteria, { order, offset: 0, limit: 50 })).messages;
}

/** Resolves once it has had the first hint. `seen` has what asking for additions at each hint gave. */
export async function follow(provider, folder = "INBOX") {
  const stop = new AbortController();
  onTestFinished(() => stop.abort());
  const follower = { seen: [], hints: 0, troubles: [], stop: () => stop.abort() };
  let cursor = await provider.endOf(folder);
  let asking = Promise.resolve();
  await new Promise((resolve) => {
    async function ask() {
      const page = await provider.additions(folder, cursor, 50);
      cursor = page.cursor;
      follower.seen.push(...subjects(page.messages));
    }
    function onChange() {
      follower.hints++;
      asking = asking.then(ask).then(resolve, () => {});
    }
    provider.watch(folder, { onChange, onTrouble: (error) => follower.troubles.push(error) }, stop.signal);
  });
  return follower;
}

/**
 * `newHarness` cleans up after itself when the test ends. A service without an envelope delivers by the header, and
 * reports a recipient that it can't reach only later, by mail.
 */
export function providerSuite(
  newHarness: () => Promise<Harness>,
  { hasEnvelope = true, hasExactSize = true } = {},
) {
  let harness: Harness;
  let provider: MailProvider;
  beforeEach(async () => {
    harness = await newHarness();
    provider = harness.provider;
  });

  const inside = async (folder = "INBOX", criteria = {}, order = "oldest") =>
    subjects(await listed(provider, folder, criteria, order));
  const paths = async () => (await provider.folders()).map(({ path }) => path);
  async function given(...names) {
    for (const name of names) await harness.deliver(mail(name));
    return listed(provider);
  }

  describe("signing in", () => {
    test("the check passes, and changes nothing", async () => {
      const before = await given("one");
      await provider.check();
      expect(await listed(provider)).toEqual(before);
      expect(harness.outgoing.received).toEqual([]);
    });

    test("a wrong password is named as such", async () => {
      expect(await faultOf(harness.withWrongPassword().check())).toBe("sign_in");
    });

    test("an outage is named as such, and calls work again after it", async () => {
      await given("one");
      await harness.outage.begin();
      expect(await faultOf(provider.folders())).toBe("connection");
      await harness.outage.end();
      expect(await inside()).toEqual(["one"]);
    });

    test("once closed, it does nothing", async () => {
      await provider.check();
      await provider.close();
      expect(await faultOf(provider.folders())).toBe("connection");
      const late = mail("late", { To: "a@b.example" });
      expect(await faultOf(provider.send(late, { from: harness.address, to: ["a@b.example"] }))).toBe(
        "connection",
      );
    });
  });

  describe("folders", () => {
    test("have their roles, whatever their names", async () => {
      const folders = await provider.folders();
      expect(folders[0]).toEqual({ path: "INBOX", role: "inbox" });
      for (const role of ["sent", "drafts", "trash"] as const)
        expect(folders.filter((folder) => folder.role === role)).toEqual([
          { path: await provider.folderFor(role), role },
        ]);
      expect(await provider.folders()).toEqual(folders);
    });

    test("are counted on request", async () => {
      await harness.deliver(mail("old"), "INBOX", { read: true });
      await given("new", "newer");
      expect((await provider.folders({ counts: true }))[0]).toEqual({
        path: "INBOX",
        role: "inbox",
        total: 3,
        unread: 2,
      });
    });

    test.each(["Büro & Co/日本語 📬", 'Say "hi" \\ (now) {3}', "NIL", "A&-B"])(
      "can be named %s",
      async (path) => {
        await provider.createFolder(path);
        expect(await paths()).toContain(path);
        expect(await provider.move(await given("one"), path)).toMatchObject([{ folder: path }]);
        expect(await inside(path)).toEqual(["one"]);
        expect(await faultOf(provider.createFolder(path))).toBe("folder_exists");
      },
    );

    test("are renamed with their subfolders and mail", async () => {
      for (const path of ["Work", "Work/2026", "Workshop"]) await provider.createFolder(path);
      await provider.move(await given("one"), "Work/2026");
      await provider.renameFolder("Work", "Büro");
      expect((await paths()).filter((path) => /^(Work|Büro)/.test(path))).toEqual([
        "Büro",
        "Büro/2026",
        "Workshop",
      ]);
      expect(await inside("Büro/2026")).toEqual(["one"]);
      expect(await faultOf(inside("Work/2026"))).toBe("folder_missing");
    });

    test("are not renamed over another, into themselves, or when they are the inbox", async () => {
      for (const path of ["One", "Two"]) await provider.createFolder(path);
      expect(await faultOf(provider.renameFolder("One", "Two"))).toBe("folder_exists");
      expect(await faultOf(provider.renameFolder("One", "One/Inner"))).toBe("refused");
      expect(await faultOf(provider.renameFolder("inbox", "Three"))).toBe("refused");
      expect(await faultOf(provider.renameFolder("Nowhere", "Three"))).toBe("folder_missing");
    });

    test("have no role below Trash, or deep in the tree", async () => {
      const inTrash = `${await provider.folderFor("trash")}/Sent`;
      for (const path of [inTrash, "Clients/Trash"]) {
        await provider.createFolder(path);
        expect(await provider.folders()).toContainEqual({ path, role: null });
      }
    });

    test("answer to one spelling only, so that a check of the path holds", async () => {
      for (const path of ["Gelöscht", "One"]) await provider.createFolder(path);
      const messages = await given("one");
      for (const spelling of ["Gelöscht".normalize("NFD"), "GELÖSCHT"]) {
        expect(await faultOf(provider.move(messages, spelling))).toBe("folder_missing");
        expect(await faultOf(provider.renameFolder("One", `${spelling}/One`))).toBe("refused");
      }
    });

    test("a missing one is named by every call", async () => {
      const messages = await given("one");
      for (const call of [
        () => inside("Nowhere"),
        () => provider.endOf("Nowhere"),
        () => provider.additions("Nowhere", null, 5),
        () => provider.refs("Nowhere"),
        () => provider.find("Nowhere", "<a@b>"),
        () => provider.move(messages, "Nowhere"),
        () => provider.copy(messages, "Nowhere"),
      ]) {
        const { fault, message } = await failureOf(call());
        expect([fault, message]).toEqual(["folder_missing", expect.stringContaining("Nowhere")]);
      }
      expect(await inside()).toEqual(["one"]);
    });
  });

  describe("lists", () => {
    test("come in every order, and in pages", async () => {
      for (const [subject, from, words, date] of [
        ["Re: cherry", "Zed <b@x.example>", 300, "02T10:00:00"],
        ["Banana", "c@x.example", 1, "03T10:00:00"],
        ["Äpfel", "a@x.example", 900, "01T10:00:00"],
        ["date", "d@x.example", 100, "03T10:00:00"],
      ])
        await harness.deliver(mail(subject, { From: from, body: "w ".repeat(words) }), "INBOX", {
          receivedAt: day(date),
        });
      expect(await inside("INBOX", {}, "oldest")).toEqual(["Äpfel", "Re: cherry", "Banana", "date"]);
      expect(await inside("INBOX", {}, "newest")).toEqual(["date", "Banana", "Re: cherry", "Äpfel"]);
      expect(await inside("INBOX", {}, "from")).toEqual(["Äpfel", "Re: cherry", "Banana", "date"]);
      expect(await inside("INBOX", {}, "subject")).toEqual(["Äpfel", "Banana", "Re: cherry", "date"]);
      expect(await inside("INBOX", {}, "largest")).toEqual(["Äpfel", "Re: cherry", "date", "Banana"]);
      const { messages, total } = await provider.list("INBOX", {}, { order: "newest", offset: 1, limit: 2 });
      expect([subjects(messages), total]).toEqual([["Banana", "Re: cherry"], 4]);
      expect(await provider.list("INBOX", {}, { order: "newest", offset: 4, limit: 2 })).toEqual({
        messages: [],
        total: 4,
      });
    });

    test("hold only what meets every criterion, in any script", async () => {
      await harness.deliver(mail("Grüße", { From: "shop@one.example", body: "red apples 請求書" }));
      await harness.deliver(mail("Plain", { To: "list@two.example", body: 'red "pears" \\o/' }), "INBOX", {
        read: true,
      });
      for (const [criteria, expected] of [
        [{ terms: ["red"] }, ["Grüße", "Plain"]],
        [{ terms: ["red", "apples"] }, ["Grüße"]],
        [{ terms: ["apples red"] }, []],
        [{ terms: ["請求書"] }, ["Grüße"]],
        [{ terms: ['"pears" \\o/'] }, ["Plain"]],
        [{ subject: "grüße" }, ["Grüße"]],
        [{ from: "shop@one.example" }, ["Grüße"]],
        [{ to: "list@two.example" }, ["Plain"]],
        [{ unreadOnly: true }, ["Grüße"]],
        [{ unreadOnly: true, to: "list@two.example" }, []],
      ])
        expect(await inside("INBOX", criteria), JSON.stringify(criteria)).toEqual(expected);
    });

    test("find a party wherever it is named", async () => {
      const party = "me+shop@mail.example";
      for (const field of ["From", "To", "Cc"]) await harness.deliver(mail(field, { [field]: party }));
      await harness.deliver(mail("mentions it", { body: party }));
      expect((await inside("INBOX", { party })).sort()).toEqual(["Cc", "From", "To"]);
    });

    test("take a period to the millisecond", async () => {
      const dates = [
        "01T23:59:59",
        "02T00:00:00",
        "10T12:00:00",
        "20T08:00:00",
        "20T08:00:01",
        "28T00:00:00",
      ];
      for (const date of dates) await harness.deliver(mail(date), "INBOX", { receivedAt: day(date) });
      const [since, until] = [day(dates[1]).getTime(), day(dates[4]).getTime()];
      expect(await inside("INBOX", { since, until })).toEqual(dates.slice(1, 4));
      expect(await inside("INBOX", { since: since + 1, until: until + 1 })).toEqual(dates.slice(2, 5));
      expect(await inside("INBOX", { until: since })).toEqual(dates.slice(0, 1));
      expect(await inside("INBOX", { since: 0, until: 8e15 })).toEqual(dates);
      expect(await inside("INBOX", { until: 0 })).toEqual([]);
      expect(
        await provider.list("INBOX", { since: until }, { order: "newest", offset: 0, limit: 1 }),
      ).toMatchObject({
        messages: [{ receivedAt: day(dates[5]).getTime() }],
        total: 2,
      });
    });

    test("find a Message-ID only if it is exact", async () => {
      for (const id of ["<a@x.example>", "<A@x.example>", "<aa@x.example>"])
        await harness.deliver(mail(id, { "Message-ID": id }));
      expect(subjects(await provider.find("INBOX", "<a@x.example>"))).toEqual(["<a@x.example>"]);
      expect(await provider.find("INBOX", "<x.example>")).toEqual([]);
      expect(await provider.find("INBOX", "")).toEqual([]);
    });
  });

  describe("reading", () => {
    test("gives the very bytes, and marks nothing read", async () => {
      const raw = Buffer.concat([mail("one"), Buffer.from([0xe9, 0xff, 13, 10])]);
      await harness.deliver(raw);
      const [message] = await listed(provider);
      const [fetched] = await collect(provider.fetch([message], 10_000));
      expect(fetched).toEqual({ ...message, raw, isWhole: true });
      const size = hasExactSize ? raw.length : expect.toSatisfy((bytes) => bytes >= raw.length);
      expect(message).toMatchObject({ size, head: raw.subarray(0, raw.indexOf("\r\n\r\n") + 4) });
      expect((await listed(provider))[0].flags).toEqual({ read: false, flagged: false, answered: false });
    });

    test("cuts a message at the size asked for, and its header at 64 KiB", async () => {
      const raw = mail("long", { "X-Padding": Array(2000).fill("p".repeat(60)).join("\r\n ") });
      await harness.deliver(raw);
      const messages = await listed(provider);
      expect(messages[0].head).toHaveLength(64 * 1024);
      for (const maxBytes of [100, raw.length - 1, raw.length]) {
        const [{ raw: part, isWhole, identity }] = await collect(provider.fetch(messages, maxBytes));
        expect(raw.subarray(0, maxBytes).equals(part)).toBe(true);
        expect([isWhole, identity]).toEqual([maxBytes === raw.length, messages[0].identity]);
      }
    });

    test("keeps the order given across folders, and skips what is gone", async () => {
      const [one, two, three] = await given("one", "two", "three");
      const draft = await provider.saveDraft(mail("draft"));
      await harness.destroy("INBOX", "two");
      const locations = [three, two, draft, { ...one, ref: "1:*" }, { ...one, folder: "Nowhere" }, one];
      expect(subjects(await provider.describe(locations))).toEqual(["three", "draft", "one"]);
      expect(subjects(await collect(provider.fetch(locations, 1000)))).toEqual(["three", "draft", "one"]);
    });

    test("leaves the provider free while the caller holds a message", async () => {
      const messages = await given("one", "two");
      const readers = Array.from({ length: 12 }, () =>
        provider.fetch(messages, 1000)[Symbol.asyncIterator](),
      );
      await Promise.all(readers.map((reader) => reader.next()));
      expect(await inside()).toEqual(["one", "two"]);
    });

    test("gathers a conversation from its folder, the inbox and Sent, and no stranger", async () => {
      const sent = await provider.folderFor("sent");
      const ids = (id, References, parent) => ({
        "Message-ID": `<${id}@x>`,
        References,
        "In-Reply-To": parent,
      });
      const root = mail("Plan", ids("root", null, null));
      const conversation = [
        [root, "Kept"],
        [mail("Re: Plan", ids("ours", "<root@x>", "<root@x>")), sent],
        [mail("No brackets", ids("bare", null, "ours@x")), "INBOX"],
        [mail("Parent only", ids("last", null, "<bare@x>")), "INBOX"],
      ];
      await provider.createFolder("Kept");
      for (const [index, [raw, folder]] of conversation.entries())
        await harness.deliver(raw, folder, { receivedAt: day(`0${index + 1}T10:00:00`) });
      await harness.deliver(root, "INBOX", { receivedAt: day("01T10:00:00") });
      await harness.deliver(mail("Re: Plan", ids("stranger", "<uproot@x>", "<uproot@x>")), "Kept");
      for (const start of [(await listed(provider, "Kept"))[0], (await listed(provider))[2]])
        expect(subjects(await provider.thread(start))).toEqual([
          "Plan",
          "Re: Plan",
          "No brackets",
          "Parent only",
        ]);
    });

    test("a message without an id is a conversation of its own", async () => {
      for (const body of ["a", "bb"]) await harness.deliver(mail("Same", { "Message-ID": null, body }));
      const [first] = await listed(provider);
      expect(await provider.thread(first)).toEqual([first]);
    });
  });

  describe("additions", () => {
    test("come once each, in pages, with what remains", async () => {
      await given("a", "b", "c", "d", "e", "f");
      await harness.destroy("INBOX", "d");
      const pages = [];
      for (let cursor = null; pages.length < 4; ) {
        const page = await provider.additions("INBOX", cursor, 2);
        pages.push([subjects(page.messages).join(""), page.remaining, page.restarted]);
        cursor = page.cursor;
      }
      expect(pages).toEqual([
        ["ab", 3, false],
        ["ce", 1, false],
        ["f", 0, false],
        ["", 0, false],
      ]);
    });

    test("start behind the end, even if the last message goes", async () => {
      const empty = await provider.endOf("INBOX");
      await given("a", "b");
      const end = await provider.endOf("INBOX");
      await harness.destroy("INBOX", "b");
      expect((await provider.additions("INBOX", end, 9)).messages).toEqual([]);
      const now = await given("c");
      expect(subjects((await provider.additions("INBOX", end, 9)).messages)).toEqual(["c"]);
      expect(subjects((await provider.additions("INBOX", empty, 9)).messages)).toEqual(["a", "c"]);
      expect((await provider.refs("INBOX")).sort()).toEqual(now.map(({ ref }) => ref).sort());
    });

    test("start again after a resync, and lose nothing", async () => {
      const before = await given("a", "b", "c");
      await harness.destroy("INBOX", "a");
      const cursor = await provider.endOf("INBOX");
      await harness.deliver(mail("unseen"));
      await harness.resync("INBOX");
      const page = await provider.additions("INBOX", cursor, 9);
      expect([page.restarted, subjects(page.messages)]).toEqual([true, ["b", "c", "unseen"]]);
      expect(page.messages.slice(0, 2).map(({ identity }) => identity)).toEqual(
        before.slice(1).map(({ identity }) => identity),
      );
      expect(await provider.additions("INBOX", page.cursor, 9)).toMatchObject({
        messages: [],
        restarted: false,
      });
      expect(await provider.describe([before[0]])).toEqual([]);
      expect(await faultOf(provider.move([before[0]], await provider.folderFor("trash")))).toBe(
        "message_missing",
      );
      expect(await inside()).toEqual(["b", "c", "unseen"]);
    });

    test("leave out old mail whose flags have changed", async () => {
      const old = await given("a", "b");
      const end = await provider.endOf("INBOX");
      await provider.setFlags([old[0]], { read: true });
      await provider.setFlags([old[1]], { flagged: true, answered: true });
      await harness.deliver(mail("c"));
      expect(subjects((await provider.additions("INBOX", end, 9)).messages)).toEqual(["c"]);
    });

    test("change the folder's fingerprint, which else stays", async () => {
      const fingerprint = () => provider.fingerprint("Kept");
      const [old, other] = await given("old", "other");
      await provider.createFolder("Kept");
      const [kept] = await provider.move([other], "Kept");
      const before = await fingerprint();
      await provider.setFlags([kept], { read: true });
      expect(await fingerprint()).toBe(before);
      await provider.move([kept], "INBOX");
      await provider.move([old], "Kept");
      expect(await fingerprint()).not.toBe(before);
    });

    test("are hinted at, also after an outage", async () => {
      const follower = await follow(provider);
      await harness.deliver(mail("before"));
      await expect.poll(() => follower.seen).toEqual(["before"]);
      await harness.outage.begin();
      await expect.poll(() => follower.troubles[0]?.fault).toBe("connection");
      await harness.deliver(mail("during"));
      await harness.outage.end();
      await expect.poll(() => follower.seen).toEqual(["before", "during"]);
      await harness.deliver(mail("after"));
      await expect.poll(() => follower.seen).toEqual(["before", "during", "after"]);
    });

    test("a watch on a missing folder says so, and begins when it is made", async () => {
      const events = [];
      const watcher = { onChange: () => events.push("change"), onTrouble: ({ fault }) => events.push(fault) };
      provider.watch("Later", watcher, new AbortController().signal);
      await expect.poll(() => events[0]).toBe("folder_missing");
      await provider.createFolder("Later");
      await expect.poll(() => events.at(-1)).toBe("change");
    });
  });

  describe("changes", () => {
    test("set only the flags named, on the messages named", async () => {
      const [one] = await given("one", "two");
      await provider.setFlags([one], { read: true, flagged: true });
      await provider.setFlags([one], { read: false, answered: true });
      expect((await listed(provider)).map(({ flags }) => flags)).toEqual([
        { read: false, flagged: true, answered: true },
        { read: false, flagged: false, answered: false },
      ]);
    });

    test("a move gives the new places in order, and keeps identity, flags and time", async () => {
      await harness.deliver(mail("one"), "INBOX", {
        read: true,
        receivedAt: new Date("2020-01-02T03:04:05Z"),
      });
      const [one, , three] = await given("two", "three");
      const draft = await provider.saveDraft(mail("draft"));
      const trash = await provider.folderFor("trash");
      const moved = await provider.move([three, draft, one], trash);
      const lasting = ({ identity, flags, receivedAt }) => ({ identity, flags, receivedAt, folder: trash });
      expect(moved).toMatchObject([three, draft, one].map(lasting));
      expect(await provider.describe(moved)).toEqual(moved);
      expect(await provider.describe([one, three, draft])).toEqual([]);
      expect(await inside()).toEqual(["two"]);
      expect(await provider.refs("INBOX")).toHaveLength(1);
      expect((await provider.folders({ counts: true }))[0]).toMatchObject({ total: 1, unread: 1 });
    });

    test("a copy leaves the original, and twins get a place each", async () => {
      const twin = mail("twin");
      await provider.createFolder("Kept");
      for (const folder of ["Kept", "INBOX", "INBOX"]) await harness.deliver(twin, folder);
      const originals = await listed(provider);
      const copies = await provider.copy(originals, "Kept");
      expect(copies).toEqual((await listed(provider, "Kept")).slice(1));
      expect(copies).toHaveLength(2);
      expect(await listed(provider)).toEqual(originals);
    });

    test("a move to where it is already changes nothing", async () => {
      const messages = await given("one");
      expect(await provider.move(messages, "INBOX")).toEqual(messages);
      expect(await listed(provider)).toEqual(messages);
    });

    test("two moves of one message at once leave one", async () => {
      const messages = await given("one");
      const trash = await provider.folderFor("trash");
      await Promise.allSettled([provider.move(messages, trash), provider.move(messages, trash)]);
      expect([await inside(), await inside(trash)]).toEqual([[], ["one"]]);
    });

    test("nothing changes if one message is gone", async () => {
      const messages = [await provider.saveDraft(mail("draft")), ...(await given("one", "two"))];
      const trash = await provider.folderFor("trash");
      await harness.destroy("INBOX", "two");
      expect(await faultOf(provider.setFlags(messages, { flagged: true }))).toBe("message_missing");
      expect(await faultOf(provider.move(messages, trash))).toBe("message_missing");
      expect(await faultOf(provider.copy(messages, trash))).toBe("message_missing");
      expect(await faultOf(provider.thread(messages[2]))).toBe("message_missing");
      expect(await provider.describe(messages)).toEqual(messages.slice(0, 2));
      expect(await inside(trash)).toEqual([]);
    });

    test("each draft gets its own place", async () => {
      const raws = ["first", "second"].map((body) => mail("draft", { "Message-ID": "<draft@x>", body }));
      const drafts = await Promise.all(raws.map((raw) => provider.saveDraft(raw)));
      expect(drafts[0].folder).toBe(await provider.folderFor("drafts"));
      expect((await collect(provider.fetch(drafts, 1000))).map(({ raw }) => raw)).toEqual(raws);
    });
  });

  describe("sending", () => {
    const send = (raw, ...to) => provider.send(raw, { from: harness.address, to });

    const ours = (subject, fields) => mail(subject, { From: harness.address, To: "a@x.example", ...fields });

    test("reaches a recipient whom the header does not name, and shows that one to nobody", async () => {
      const raw = ours("Grüße", { "Reply-To": "other@x.example", body: "Süß\r\n.\r\n..two dots" });
      expect(await send(raw, "a@x.example", "hidden@x.example")).toEqual({ refused: [] });
      expect(harness.outgoing.received).toEqual([
        { from: harness.address, to: ["a@x.example", "hidden@x.example"], raw },
      ]);
    });

    if (!hasEnvelope)
      test("refuses a header that names someone who is no recipient", async () => {
        const { fault, message } = await failureOf(
          send(ours("one", { Cc: "header-only@x.example" }), "a@x.example"),
        );
        expect([fault, message]).toEqual(["refused", expect.stringContaining("header-only@x.example")]);
        expect(harness.outgoing.received).toEqual([]);
      });

    if (hasEnvelope)
      test("passes the bytes as given to the envelope's recipients alone", async () => {
        const raw = mail("Grüße", { Cc: "header-only@x.example", body: "Süß\r\n.\r\n..two dots" });
        expect(await send(raw, "a@x.example", "b@x.example")).toEqual({ refused: [] });
        expect(harness.outgoing.received).toEqual([
          { from: harness.address, to: ["a@x.example", "b@x.example"], raw },
        ]);
      });

    if (hasEnvelope)
      test("reports who was refused, and fails if all were", async () => {
        harness.outgoing.refuse("gone@x.example");
        const { fault, message } = await failureOf(send(mail("one"), "gone@x.example"));
        expect([fault, message]).toEqual(["refused", expect.stringContaining("gone@x.example")]);
        expect(await send(mail("two"), "gone@x.example", "a@x.example")).toEqual({
          refused: [{ address: "gone@x.example", reason: expect.stringContaining("No such user") }],
        });
        expect(harness.outgoing.received.map(({ to }) => to)).toEqual([["a@x.example"]]);
      });

    test("a lost answer is in doubt, and not tried again", async () => {
      harness.outgoing.loseAnswer();
      expect(await faultOf(send(ours("one"), "a@x.example"))).toBe("in_doubt");
      expect(harness.outgoing.received).toHaveLength(1);
    });

    test("an address can't carry a second one", async () => {
      expect(await faultOf(send(ours("one", { To: null }), "a@x.example>\r\nRCPT TO:<b@x.example"))).toBe(
        "refused",
      );
      expect(await faultOf(send(ours("one", { To: null })))).toBe("refused");
      expect(harness.outgoing.received).toEqual([]);
    });

    test("what was sent is found by its Message-ID, and nothing before that", async () => {
      const raw = mail("findable", { From: harness.address, "Message-ID": "<findable@mail.example>" });
      expect(await provider.findSent("<findable@mail.example>")).toBeUndefined();
      await provider.send(raw, { from: harness.address, to: ["owner@mail.example"] });
      await provider.fileSent(raw, "<findable@mail.example>");
      expect(subjects([await provider.findSent("<findable@mail.example>")])).toEqual(["findable"]);
    });

    test("one copy is filed, read, however often that is asked", async () => {
      const raw = ours("one", { "Message-ID": "<sent@x>" });
      await send(raw, "a@x.example");
      await Promise.all([provider.fileSent(raw, "<sent@x>"), provider.fileSent(raw, "<sent@x>")]);
      await provider.fileSent(raw, "<sent@x>");
      expect(await listed(provider, await provider.folderFor("sent"))).toMatchObject([
        { flags: { read: true } },
      ]);
    });
  });
}
