// What can go wrong with mail on an IMAP server.
import { chmodSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { MOST_SORTED_HERE } from "../../apps/bridge/src/providers/mail/sorting.ts";
import { findDovecot } from "../support/dovecot.ts";
import { proxiedAccount, useDovecot, without } from "./provider-fixtures.ts";
import { collect, failureOf, faultOf, listed, mail, subjects } from "./provider-suite.ts";

const DESTRUCTIVE = /^(EXPUNGE|CLOSE|DELETE|LOGOUT)/;
const FIRST_PAGE = { order: "newest", offset: 0, limit: 2 };

/** With the mail that is flagged as deleted. */
const stored = (other, folder = "INBOX") =>
  other(folder, async (client) =>
    (await client.fetchAll("1:*", { envelope: true, flags: true })).map(
      ({ envelope, flags }) => envelope.subject + (flags.has("\\Deleted") ? " (deleted)" : ""),
    ),
  );

describe.skipIf(!findDovecot())("IMAP on Dovecot", () => {
  const dovecot = useDovecot();

  async function withOneMessage(settings = {}) {
    const account = await proxiedAccount(dovecot, settings);
    await account.deliver(mail("one"));
    return { ...account, messages: await listed(account.provider) };
  }

  describe("moving", () => {
    test.each([
      ["nothing", []],
      ["UIDPLUS", []],
      ["MOVE", []],
      ["MOVE|UIDPLUS", ["one (deleted)"]],
    ])("with %s missing spares a bystander that is flagged as deleted", async (missing, left) => {
      const { provider, proxy, deliver, other, messages } = await withOneMessage({
        rewrite: without(missing),
      });
      await deliver(mail("bystander"), "INBOX", { flags: ["\\Deleted"] });
      expect(subjects(await provider.move(messages, "Archive"))).toEqual(["one"]);
      expect(await listed(provider)).toEqual([]);
      await provider.close();
      expect(await stored(other)).toEqual([...left, "bystander (deleted)"]);
      expect(await stored(other, "Archive")).toEqual(["one"]);
      expect(proxy.count(DESTRUCTIVE)).toBe(0);
      expect(proxy.count(/^UID MOVE/)).toBe(missing.includes("MOVE") ? 0 : 1);
    });

    test.each([
      ["refused", /^UID COPY/, "NO [OVERQUOTA] Full", "refused", []],
      ["only pretended", /^UID COPY/, "OK Done", "in_doubt", []],
      ["made, and the flag ignored", /^UID STORE/, "OK Done", "in_doubt", ["one"]],
    ])("keeps the original if the copy is %s", async (_, pattern, answer, fault, copies) => {
      const { provider, other, messages } = await withOneMessage({
        rewrite: without("MOVE"),
        onCommand: (command, link) => pattern.test(command) && link.answer(answer),
      });
      expect(await faultOf(provider.move(messages, "Archive"))).toBe(fault);
      expect([await stored(other), await stored(other, "Archive")]).toEqual([["one"], copies]);
    });

    test("does not take other new mail for its copy", async () => {
      const { provider, proxy, deliver, messages } = await withOneMessage({
        rewrite: without("MOVE|UIDPLUS"),
      });
      proxy.onCommand = (command) => /^UID COPY/.test(command) && deliver(mail("stranger"), "Archive");
      expect(subjects(await provider.move(messages, "Archive"))).toEqual(["one"]);
    });

    test("is not repeated when its answer is lost", async () => {
      const { provider, proxy, other, messages } = await withOneMessage({ rewrite: without("MOVE") });
      proxy.onCommand = (command, link) => /^UID COPY/.test(command) && link.loseAnswer();
      expect(await faultOf(provider.move(messages, "Archive"))).toBe("in_doubt");
      expect([await stored(other), await stored(other, "Archive")]).toEqual([["one"], ["one"]]);
    });

    test("stops if UIDVALIDITY changes between the copy and the flag", async () => {
      let hasCopied = false;
      const { provider, proxy, other, messages } = await withOneMessage({
        rewrite: (text) =>
          without("MOVE")(hasCopied ? text.replace(/UIDVALIDITY \d+/, "UIDVALIDITY 7") : text),
      });
      proxy.onCommand = (command) => {
        hasCopied ||= proxy.count(/^UID COPY/) > 0 && command.startsWith("SELECT");
      };
      expect((await failureOf(provider.move(messages, "Archive"))).message).toContain("renumbered");
      expect(await stored(other)).toEqual(["one"]);
    });

    test("takes more messages than fit one command", async () => {
      const { provider, user } = await proxiedAccount(dovecot, { rewrite: without("MOVE|UIDPLUS") });
      await dovecot.fill(user, 520, (index) => mail(String(index)));
      const messages = (await provider.additions("INBOX", null, 600)).messages.reverse();
      expect(subjects(await provider.move(messages, "Archive"))).toEqual(subjects(messages));
      expect([await provider.refs("INBOX"), messages.length]).toEqual([[], 520]);
    });
  });

  test("mail flagged as deleted is nowhere to be seen", async () => {
    const { provider, deliver, other, messages } = await withOneMessage();
    await deliver(mail("two", { "Message-ID": "<two@x>" }));
    const [, two] = await listed(provider);
    await other("INBOX", (client) => client.messageFlagsAdd({ subject: "two" }, ["\\Deleted"]));
    await deliver(mail("three", { References: "<two@x>" }));
    const [, three] = await listed(provider);
    expect(subjects([three])).toEqual(["three"]);
    expect(await provider.find("INBOX", "<two@x>")).toEqual([]);
    expect(await collect(provider.fetch([two], 999))).toEqual([]);
    expect(await provider.thread(three)).toEqual([three]);
    expect(await provider.additions("INBOX", null, 1)).toMatchObject({ messages, remaining: 1 });
    expect(await provider.refs("INBOX")).toEqual([messages[0].ref, three.ref]);
    expect((await provider.folders({ counts: true }))[0]).toMatchObject({ total: 2, unread: 2 });
    expect(await faultOf(provider.setFlags([two], { read: true }))).toBe("message_missing");
  });

  test("a ref names nothing in another folder, even under the same UIDVALIDITY", async () => {
    const rewrite = (text) => text.replace(/UIDVALIDITY \d+/, "UIDVALIDITY 1");
    const { provider, deliver, messages } = await withOneMessage({ rewrite });
    await deliver(mail("other"), "Archive");
    expect(await provider.describe([{ folder: "Archive", ref: messages[0].ref }])).toEqual([]);
  });

  test("a folder that is deleted and made again starts a new generation", async () => {
    const { provider, deliver, other } = await proxiedAccount(dovecot);
    await deliver(mail("old"), "Work");
    const [old] = await listed(provider, "Work");
    await other("INBOX", (client) => client.mailboxDelete("Work"));
    expect(await faultOf(listed(provider, "Work"))).toBe("folder_missing");
    await deliver(mail("new"), "Work");
    expect((await listed(provider, "Work"))[0].generation).not.toBe(old.generation);
    expect(await faultOf(provider.setFlags([old], { read: true }))).toBe("message_missing");
  });

  test.each([
    ["lags", "[UIDNEXT 1]"],
    ["runs far ahead", "[UIDNEXT 4000000000]"],
    ["is left out", "[X-NOTHING]"],
  ])("new mail is found although UIDNEXT %s", async (_, code) => {
    const { provider, deliver } = await withOneMessage({
      rewrite: (text) => text.replace(/\[UIDNEXT \d+\]/, code),
    });
    const end = await provider.endOf("INBOX");
    expect(await provider.additions("INBOX", end, 5)).toMatchObject({ messages: [], cursor: end });
    await deliver(mail("two"));
    expect(subjects((await provider.additions("INBOX", end, 5)).messages)).toEqual(["two"]);
  });

  test("names and search text can't add a command", async () => {
    const { provider, proxy, other } = await withOneMessage();
    await provider.createFolder("Kept");
    for (const hostile of [
      'x"\r\nF1 DELETE Kept\r\n',
      "é\r\nF1 DELETE Kept",
      '" OR ALL TEXT "',
      "x {4}\r\n",
      "x\0y",
      "x\\",
    ]) {
      for (const criteria of [{ terms: [hostile] }, { from: hostile }, { to: hostile }, { subject: hostile }])
        expect(await listed(provider, "INBOX", criteria)).toEqual([]);
      expect(await provider.find("INBOX", `<${hostile}@x>`)).toEqual([]);
      expect(await faultOf(listed(provider, hostile))).toBe("folder_missing");
    }
    for (const name of [
      'x"\r\nF1 DELETE Kept',
      "../elsewhere",
      "a//b",
      "/top",
      "~other",
      "*",
      "",
      " padded",
    ]) {
      expect(await faultOf(provider.createFolder(name))).toBe("refused");
      expect(await faultOf(provider.renameFolder("Kept", name))).toBe("refused");
    }
    expect(proxy.count(/^(DELETE|RENAME)/)).toBe(0);
    expect(await stored(other, "Kept")).toEqual([]);
  });

  test("a folder for a role is made once, where there is none", async () => {
    const rewrite = (text) => text.replace(/^\* LIST .*\\Drafts.*\r\n/m, (line) => (isMade ? line : ""));
    let isMade = false;
    const { provider, proxy } = await proxiedAccount(dovecot, { rewrite });
    proxy.onCommand = (command, link) => {
      if (!command.startsWith("CREATE")) return false;
      isMade = true;
      return link.answer("OK Made");
    };
    expect(await Promise.all([provider.folderFor("drafts"), provider.folderFor("drafts")])).toEqual([
      "Drafts",
      "Drafts",
    ]);
    expect(proxy.commands.filter((command) => /^(CREATE|SUBSCRIBE)/.test(command))).toEqual([
      'CREATE "Drafts"',
      'SUBSCRIBE "Drafts"',
    ]);
  });

  test("a server that demands ID after signing in gets it", async () => {
    let isIntroduced = false;
    const { provider } = await proxiedAccount(dovecot, {
      onCommand(command, link) {
        if (/^(ID|AUTHENTICATE)/.test(command)) isIntroduced = command.startsWith("ID");
        return /^EXAMINE/.test(command) && !isIntroduced && link.answer("NO Unsafe Login");
      },
    });
    expect(await listed(provider)).toEqual([]);
  });

  test("SORT and THREAD are used where offered, and done without where they are refused", async () => {
    const { provider, proxy, deliver } = await proxiedAccount(dovecot);
    for (let index = 0; index < 12; index++)
      await deliver(mail(String(index), { "Message-ID": `<${index}@x>`, "In-Reply-To": `<${index - 1}@x>` }));
    const messages = await listed(provider);
    expect(await provider.thread(messages[0])).toEqual(messages);
    expect([proxy.count(/^UID SORT/), proxy.count(/^UID THREAD/)]).toEqual([1, 1]);
    proxy.onCommand = (command, link) =>
      /^UID (SORT|THREAD)/.test(command) && link.answer("NO [BADCHARSET] No");
    expect(await listed(provider)).toEqual(messages);
    expect(await provider.thread(messages[6])).toEqual(messages);
  });

  describe("a message that the server can't read", () => {
    async function threeMessages() {
      const account = await proxiedAccount(dovecot);
      await dovecot.fill(account.user, 3, (index) => mail(`number ${index}`));
      return account;
    }
    async function expectTheOthers(provider) {
      const { messages } = await provider.additions("INBOX", null, 9);
      const fetched = await collect(provider.fetch(messages, 999));
      expect(subjects(fetched)).toEqual(["number 0", undefined, "number 2"]);
      expect(fetched.map(({ isWhole }) => isWhole)).toEqual([true, false, true]);
    }

    test("hides no other, when the server hangs up at it", async () => {
      const { provider, user } = await threeMessages();
      const folder = join(dovecot.maildir(user), "cur");
      const files = readdirSync(folder).map((name) => join(folder, name));
      chmodSync(
        files.find((file) => readFileSync(file, "utf8").includes("number 1")),
        0,
      );
      await expectTheOthers(provider);
    });

    test("hides no other, when the server declines it", async () => {
      const { provider, proxy } = await threeMessages();
      proxy.onCommand = (command, link) =>
        /^UID FETCH (1:3|2:3|2) .*BODY/.test(command) && link.answer("NO The message could not be converted");
      await expectTheOthers(provider);
    });

    test.each(["NO [UNAVAILABLE] Later", "NO [OVERQUOTA] Bandwidth used up", "BAD Parse error"])(
      "is not what %s means",
      async (answer) => {
        const { provider, proxy } = await threeMessages();
        proxy.onCommand = (command, link) => /BODY/.test(command) && link.answer(answer);
        expect((await failureOf(provider.additions("INBOX", null, 9))).message).toContain(
          answer.split(" ").at(-1),
        );
      },
    );

    test("is left out, when it has just vanished", async () => {
      const { provider, proxy, other } = await threeMessages();
      const messages = await listed(provider);
      proxy.onCommand = async (command) => {
        if (/BODY.PEEK\[\]/.test(command)) await other("INBOX", (client) => client.messageDelete("2"));
      };
      expect(subjects(await collect(provider.fetch(messages, 999)))).toEqual(["number 0", "number 2"]);
    });
  });

  test("a long read keeps count while another program adds and deletes, and ends when its folder goes", async () => {
    const { provider, user, deliver, other } = await proxiedAccount(dovecot);
    await dovecot.fill(user, 200, (index) => mail(String(index)), "Work");
    const first = await provider.additions("Work", null, 60);
    await other("Work", (client) => client.messageDelete("1:5,191:200"));
    await deliver(mail("new"), "Work");
    const second = await provider.additions("Work", first.cursor, 60);
    expect([first.remaining, subjects(second.messages)[0], second.remaining]).toEqual([140, "60", 71]);
    expect(await collect(provider.fetch(first.messages, 999))).toHaveLength(55);
    await other("INBOX", (client) => client.mailboxDelete("Work"));
    expect(await faultOf(provider.additions("Work", second.cursor, 60))).toBe("folder_missing");
  });

  describe("cost", () => {
    test("of a huge message is what was asked for", async () => {
      const { provider, proxy, user } = await proxiedAccount(dovecot);
      await dovecot.fill(user, 1, () => mail("huge", { body: `${"x".repeat(998)}\r\n`.repeat(20_000) }));
      const [{ raw, isWhole, size }] = await collect(provider.fetch(await listed(provider), 100_000));
      expect([raw.length, isWhole, size > 20_000_000]).toEqual([100_000, false, true]);
      expect(proxy.bytesDown).toBeLessThan(110_000);
    });

    test("of a page, and of sorting without SORT, does not grow with the folder", async () => {
      const { provider, proxy, user } = await proxiedAccount(dovecot, { rewrite: without("SORT") });
      const count = MOST_SORTED_HERE + 500;
      await dovecot.fill(user, count, (index) => mail(String(index)));
      await provider.check();
      const before = proxy.bytesDown;
      expect(await provider.additions("INBOX", null, 2)).toMatchObject({ remaining: count - 2 });
      expect(proxy.bytesDown - before).toBeLessThan(2500);

      const newest = await provider.list("INBOX", {}, FIRST_PAGE);
      expect([subjects(newest.messages), newest.total]).toEqual([[`${count - 1}`, `${count - 2}`], count]);
      expect(proxy.count(/^UID FETCH \S+ \(UID INTERNALDATE\)/)).toBe(MOST_SORTED_HERE / 500);
      const last = await provider.list("INBOX", {}, { ...FIRST_PAGE, offset: count - 2 });
      expect(subjects(last.messages)).toEqual(["1", "0"]);
    });
  });

  describe("the copy in Sent", () => {
    const raw = mail("sent", { "Message-ID": "<sent@x>" });
    const theirs = Buffer.concat([Buffer.from("Received: by the provider\r\n"), raw]);
    const isTheirs = async (provider, folder) =>
      (await listed(provider, folder)).map(({ size }) => size === theirs.length);

    test("is left to a provider that files its own a little later", async () => {
      const timing = { awaitOwnCopy: Array(2000).fill(20) };
      const { provider, proxy, deliver } = await proxiedAccount(dovecot, { filesOwnSent: true, timing });
      const filing = provider.fileSent(raw, "<sent@x>");
      await expect.poll(() => proxy.count(/^EXAMINE "Sent"/)).toBeGreaterThan(1);
      await deliver(theirs, "Sent");
      await filing;
      expect(await isTheirs(provider, "Sent")).toEqual([true]);
      expect(proxy.count(/^APPEND/)).toBe(0);
    });

    test.each([true, undefined])(
      "with filesOwnSent %s is ours, until the provider's comes",
      async (filesOwnSent) => {
        const timing = { awaitOwnCopy: [1], awaitLateCopy: Array(2000).fill(20) };
        const { provider, deliver } = await proxiedAccount(dovecot, { filesOwnSent, timing });
        await provider.fileSent(raw, "<sent@x>");
        expect(await isTheirs(provider, "Sent")).toEqual([false]);
        await deliver(theirs, "Sent");
        await expect.poll(() => isTheirs(provider, "Trash")).toEqual([false]);
        await expect.poll(() => isTheirs(provider, "Sent")).toEqual([true]);
      },
    );

    test("stays one after a lost answer, on a server whose search lags", async () => {
      const { provider, proxy, other } = await proxiedAccount(dovecot);
      proxy.onCommand = (command, link) =>
        /^APPEND/.test(command)
          ? link.loseAnswer()
          : /HEADER Message-ID/.test(command) && link.answer("OK None");
      expect(await faultOf(provider.fileSent(raw, "<sent@x>"))).toBe("in_doubt");
      await provider.fileSent(raw, "<sent@x>");
      expect(await stored(other, "Sent")).toEqual(["sent"]);
    });
  });
});

describe.skipIf(!findDovecot())("IMAP on Dovecot without extensions", () => {
  const dovecot = useDovecot({ weak: true });

  test("knows German folders by name, and hides the namespace and the delimiter", async () => {
    const { provider, proxy, other, deliver } = await proxiedAccount(dovecot);
    await provider.createFolder("Büro/2026");
    expect((await provider.folders()).map(({ path, role }) => `${path}: ${role}`)).toEqual([
      "INBOX: inbox",
      "Gesendet: sent",
      "Entwürfe: drafts",
      "Papierkorb: trash",
      "Spam: junk",
      "Archiv: archive",
      "Büro/2026: null",
    ]);
    expect(proxy.commands).toContain('CREATE "INBOX.B&APw-ro.2026"');
    expect((await failureOf(provider.createFolder("Papierkorb.Inner"))).message).toContain('no "."');

    await deliver(mail("one"));
    await deliver(mail("bystander"), "INBOX", { flags: ["\\Deleted"] });
    await provider.move(await listed(provider), "Papierkorb");
    expect(await stored(other)).toEqual(["one (deleted)", "bystander (deleted)"]);
    expect(proxy.count(/EXPUNGE|CLOSE|MOVE|SORT/)).toBe(0);
  });

  test("a draft with bare line feeds and no id is found again", async () => {
    const { provider } = await proxiedAccount(dovecot);
    expect(subjects([await provider.saveDraft(Buffer.from("Subject: bare\n\nText\n"))])).toEqual(["bare"]);
  });
});
