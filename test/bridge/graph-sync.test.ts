import { randomBytes } from "node:crypto";
import { join } from "node:path";
import { DAY, MINUTE } from "@agentmail/protocol";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { queueArrivals, surveyFolder } from "../../apps/bridge/src/mail/arrivals.ts";
import { DAILY_BYTES, noteDownload } from "../../apps/bridge/src/mail/pacing.ts";
import { syncIndex } from "../../apps/bridge/src/mail/sync-index.ts";
import { BRIDGE_FORMAT } from "../../apps/bridge/src/store/format.ts";
import { INDEX_FORMAT } from "../../apps/bridge/src/store/search-index.ts";
import { openSqlite } from "../../apps/bridge/src/store/sqlite.ts";
import { inThreadReader } from "../../packages/reader/src/reader.ts";
import { scratchFolder } from "../support/databases.ts";
import { graphForTest } from "./graph-fixtures.ts";
import { collect, faultOf, follow, listed, mail, subjects } from "./provider-suite.ts";

const named = (prefix, count) => Array.from({ length: count }, (_, at) => `${prefix}${at}`);
const letter = (name) => mail(name, { "Message-ID": `<${name}@x>` });

/** A minute apart, the last of them that many days ago. */
function fill(box, names, days = 30) {
  const start = Date.now() - days * DAY - names.length * MINUTE;
  return names.map((name, at) => box.deliver(letter(name), "INBOX", { receivedAt: start + at * MINUTE }));
}

/** The bridge's own inbox and index on a mailbox, from now on. */
async function following(provider, clock = Date.now) {
  const open = (name, format) => openSqlite(join(scratchFolder(), name), randomBytes(32), format);
  const [db, index] = [await open("bridge.db", BRIDGE_FORMAT), await open("index.db", INDEX_FORMAT)];
  onTestFinished(() => [db.close(), index.close()]);
  db.run("insert into accounts values (1, 'owner@contoso.example', '{}')");
  db.run("insert into agents values ('agent', '')");
  db.run("insert into grants values ('agent', 1, '[]', null)");
  (await surveyFolder(provider, "INBOX", Date.now()))(db, 1);
  const bridge = { db, index, reader: inThreadReader(), clock };
  const account = { id: 1, provider, indexed: ["INBOX"] };
  return {
    bridge,
    async delivered() {
      while (await queueArrivals(bridge, account, "INBOX"));
      const rows = db.all("select message_id from outbox join messages on id = message order by id");
      return rows.map(({ message_id }) => message_id.slice(1, -3));
    },
    async indexed() {
      await syncIndex(bridge, account, new AbortController().signal);
      return index
        .all("select mail from texts")
        .map((row) => JSON.parse(row.mail).subject)
        .sort();
    },
  };
}

test("the index of a provider that is paced, as Gmail is, stops at its daily share and goes on the next day", async () => {
  const { box, provider } = await graphForTest();
  fill(box, ["one", "two"]);
  let now = Date.now();
  const { bridge, indexed } = await following({ ...provider, hasOwnSyntax: async () => true }, () => now);
  noteDownload(bridge, 1, DAILY_BYTES - 1);
  expect(await indexed()).toEqual(["one", "two"]);
  fill(box, ["three"], 0);
  expect(await indexed()).toEqual(["one", "two"]);
  now += DAY;
  expect(await indexed()).toEqual(["one", "three", "two"]);
});

describe("the inbox and the index on Graph", () => {
  test.each([410, 400])("have each message once, across a sync state lost with %i", async (status) => {
    const { box, provider } = await graphForTest();
    const [old, recent, first] = [named("old", 12), named("recent", 2), named("first", 55)];
    fill(box, old);
    fill(box, recent, 1);
    const { delivered, indexed } = await following(provider);
    for (const name of first) box.deliver(letter(name));
    expect(await delivered()).toEqual(first);
    expect(await indexed()).toEqual([...old, ...recent, ...first].sort());

    box.deliver(letter("missed"));
    box.destroy(box.messages()[0].id);
    box.forgetSyncState("INBOX", status);
    expect(await delivered()).toEqual([...first, "missed"]);
    expect(await indexed()).toEqual([...old.slice(1), ...recent, ...first, "missed"].sort());
  });

  test.each([400, 404])("start over when a link gets %i, whatever its code", async (status) => {
    const { standIn, box, provider } = await graphForTest();
    const { delivered } = await following(provider);
    box.deliver(letter("first"));
    expect(await delivered()).toEqual(["first"]);
    box.deliver(letter("second"));
    standIn.answerWith(/deltatoken/, () => standIn.refuse(status, "BadRequest", "Badly formed token."));
    expect(await delivered()).toEqual(["first", "second"]);
  });

  test.each([
    ["MailboxNotEnabledForRESTAPI", /me\/messages\/[^/]+\?/],
    ["ResourceNotFound", /\$value/],
    ["ResourceNotFound", /deltatoken/],
  ])("pass over no mail when the whole mailbox is away with %s at %s", async (code, pattern) => {
    const { standIn, box, provider } = await graphForTest();
    const { delivered } = await following(provider);
    box.deliver(letter("new")).transportHeaders = undefined;
    standIn.answerWith(pattern, () => standIn.refuse(404, code, "Not found."));
    expect(await faultOf(delivered())).toBe("connection");
    expect(await delivered()).toEqual(["new"]);
  });

  test("take no old mail for new when Graph tells of its flags", async () => {
    const { box, provider } = await graphForTest();
    const before = [...fill(box, ["old0", "old1"]), ...fill(box, ["recent"], 1)];
    const { delivered, indexed } = await following(provider);
    const fresh = box.deliver(letter("fresh"));
    expect([await delivered(), (await indexed()).length]).toEqual([["fresh"], 4]);
    box.tellAllChanges();
    box.change(before[0].id, { isRead: true });
    for (const { id } of [...before.slice(1), fresh]) box.change(id, { flagStatus: "flagged" });
    await provider.setFlags(await listed(provider), { answered: true });
    expect([await delivered(), (await indexed()).length]).toEqual([["fresh"], 4]);
  });

  test("follow mail that leaves, and mail that comes back", async () => {
    const { box, provider } = await graphForTest();
    const { delivered, indexed } = await following(provider);
    const [away, back, later] = ["away", "back", "later"].map((name) => box.deliver(letter(name)));
    const rescued = box.deliver(letter("rescued"), "junkemail");
    expect([await delivered(), await indexed()]).toEqual(Array(2).fill(["away", "back", "later"]));
    for (const { id } of [away, back, later]) box.move(id, "Elsewhere");
    box.move(back.id, "INBOX");
    expect(await indexed()).toEqual(["back"]);
    for (const { id } of [later, rescued]) box.move(id, "INBOX");
    expect(await indexed()).toEqual(["back", "later", "rescued"]);
    expect(await delivered()).toEqual(["away", "back", "later", "rescued"]);
  });

  test("go on past a message that Exchange can't convert, and through throttling and an expired token", async () => {
    const { standIn, box, provider } = await graphForTest();
    fill(box, ["a", "b", "c"]);
    const { indexed } = await following(provider);
    for (const code of ["ErrorMimeContentConversionFailed", "ErrorContentConversionFailed"])
      standIn.answerWith(/\$value/, () => standIn.refuse(500, code, "No."));
    standIn.answerWith(/\$value/, () => standIn.refuse(500, "ErrorInternalServerTransientError", "Later."));
    standIn.throttle(/delta/);
    standIn.expireTokens();
    expect(await indexed()).toEqual(["a", "b", "c"]);
    expect(standIn.count(/\$value/)).toBe(4);
    expect(standIn.impatient).toEqual([]);
  });

  test("cost one download for each message, and then two requests for each sync", async () => {
    const { box, provider, requestsOf } = await graphForTest();
    fill(box, named("old", 40));
    const { indexed } = await following(provider);
    const singly = (await requestsOf(indexed)).filter((line) => line.includes("/me/messages/"));
    expect(singly).toEqual(Array(40).fill(expect.stringMatching(/\$value$/)));
    expect(await requestsOf(indexed)).toHaveLength(2);
  });
});

describe("Graph's additions", () => {
  async function drain(provider, from, limit = 50) {
    const result = { seen: [], cursor: from, restarted: false };
    for (let remaining = 1; remaining > 0; ) {
      const page = await provider.additions("INBOX", result.cursor, limit);
      result.seen.push(...subjects(page.messages));
      Object.assign(result, { cursor: page.cursor, restarted: result.restarted || page.restarted });
      ({ remaining } = page);
    }
    return result;
  }

  test("go on in another process from inside a round, and miss nothing that came meanwhile", async () => {
    const { box, provider, connect } = await graphForTest();
    const names = named("m", 25);
    fill(box, names);
    const { cursor } = await provider.additions("INBOX", null, 10);
    box.destroy(box.messages()[3].id);
    fill(box, ["backdated"], 90);
    const other = connect();
    const rest = await drain(other, cursor, 10);
    expect(rest).toMatchObject({ seen: names.slice(10), restarted: false });
    expect((await drain(other, rest.cursor)).seen).toEqual(["backdated"]);
  });

  test("start again from a cursor of another folder or another kind of account", async () => {
    const { box, provider } = await graphForTest();
    fill(box, ["a"]);
    for (const cursor of [await provider.endOf("Drafts"), "17:4", "{}"])
      expect(await drain(provider, cursor)).toMatchObject({ seen: ["a"], restarted: true });
  });

  test("begin at the end of a large folder without reading all of it", async () => {
    const { box, provider, requestsOf } = await graphForTest();
    fill(box, named("old", 3000));
    let cursor = null;
    const requests = await requestsOf(async () => {
      cursor = await provider.endOf("INBOX");
    });
    // The stand-in gives nine new ones to a page.
    expect(requests.length).toBeLessThan(1000 / 9 + 20);
    box.deliver(letter("new"));
    const after = await drain(provider, cursor);
    expect(after).toMatchObject({ seen: ["new"], restarted: false });

    // As if thousands had come since: the window moves up before Graph's limit is reached, or else all is read again.
    const withRoom = (room) => after.cursor.replace(/"room":\d+/, `"room":${room}`);
    for (const name of ["x", "y"]) box.deliver(letter(name));
    const moved = await drain(provider, withRoom(3));
    expect(moved).toMatchObject({ seen: ["x", "y"], restarted: false });
    expect(JSON.parse(moved.cursor).from.room).toBeGreaterThan(3900);
    box.deliver(letter("z"));
    expect((await drain(provider, moved.cursor)).seen).toEqual(["z"]);
    expect(await provider.additions("INBOX", withRoom(3), 1)).toMatchObject({
      restarted: true,
      remaining: 3003,
    });
  });

  test("are downloaded at a pace, after a first burst, while a live read does not wait", async () => {
    const { standIn, box, connect } = await graphForTest();
    fill(box, named("m", 502));
    const provider = connect({ waits: { download: 3_600_000 } });
    const { messages } = await provider.additions("INBOX", null, 502);
    const downloads = provider.fetch(messages, 100)[Symbol.asyncIterator]();
    for (let count = 0; count < 500; count++) await downloads.next();
    const waiting = faultOf(downloads.next());
    expect(await collect(provider.fetch(await provider.find("INBOX", "<m0@x>"), 100))).toHaveLength(1);
    expect(standIn.count(/\$value/)).toBe(501);
    await provider.close();
    expect(await waiting).toBe("connection");
  });

  test("the refs of a folder are not read anew after a failure", async () => {
    const { standIn, box, provider, requestsOf } = await graphForTest();
    const ids = fill(box, named("m", 25)).map(({ id }) => id);
    standIn.answerWith(/skiptoken/, () => standIn.refuse(403, "ErrorAccessDenied", "No."));
    expect(await faultOf(provider.refs("INBOX"))).toBe("refused");
    const requests = await requestsOf(async () =>
      expect((await provider.refs("INBOX")).sort()).toEqual(ids.sort()),
    );
    expect(requests).toEqual(Array(2).fill(expect.stringContaining("skiptoken")));
  });

  test.each([
    ["no link", () => ({ value: [] })],
    ["a link to itself", (url) => ({ value: [], "@odata.nextLink": url })],
  ])("a delta page with %s is an error", async (_, pageFor) => {
    const { standIn, provider } = await graphForTest();
    for (const _ of [1, 2]) standIn.answerWith(/delta/, ({ url }) => Response.json(pageFor(url)));
    expect(await faultOf(provider.endOf("INBOX"))).toBe("connection");
  });
});

describe("watching on Graph", () => {
  test("takes one request a look, hints only at a change, and ends with its signal", async () => {
    const { standIn, box, provider } = await graphForTest();
    const follower = await follow(provider);
    const start = standIn.requests.length;
    await expect.poll(() => standIn.requests.length).toBeGreaterThan(start + 3);
    expect([follower.hints, new Set(standIn.requests.slice(start)).size]).toEqual([1, 1]);
    fill(box, ["a"]);
    await expect.poll(() => follower.seen).toEqual(["a"]);

    follower.stop();
    const later = await follow(provider);
    const onChange = vi.fn();
    provider.watch("INBOX", { onChange, onTrouble: onChange }, AbortSignal.abort());
    box.deliver(letter("b"));
    await expect.poll(() => later.seen).toEqual(["b"]);
    expect([follower.seen, onChange.mock.calls]).toEqual([["a"], []]);
  });
});
