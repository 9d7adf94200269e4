// Today's command on the data that release 3fac96a wrote. test/upgrade/make-fixture.ts says how that was made.
import { execFileSync } from "node:child_process";
import { cpSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { brotliDecompressSync } from "node:zlib";
import { connectToPostgres } from "@agentmail/db/postgres";
import { MINUTE } from "@agentmail/protocol";
import { afterAll, beforeAll, describe, expect, it, onTestFinished, vi } from "vitest";
import { openProfile } from "../../apps/bridge/src/store/profile.ts";
import { readSetting, writeSetting } from "../../apps/bridge/src/store/settings.ts";
import { repeating } from "../bridge/world.ts";
import { accountFlags } from "../support/built-bridge.ts";
import { withStoreCheck } from "../support/built-relay.ts";
import {
  copyEmbeddedDatabase,
  createPostgresDatabase,
  describeNeeding,
  describeOnBothDrivers,
  describeOnPostgres,
  scratchFolder,
} from "../support/databases.ts";
import { findDovecot, INSTALL_DOVECOT, startDovecot } from "../support/dovecot.ts";
import { holderOf } from "../support/passkey-holder.ts";
import { BUILT_COMMAND, clockAt } from "../support/processes.ts";
import { startSmtpSink } from "../support/smtp-sink.ts";
import { softAuthenticator } from "../support/soft-authenticator.ts";
import { ADMIN_TOKEN, clientsOf, ORIGIN, siteOf } from "../upgrade/site.ts";

/** By default the owner's agents now have more. */
const RELEASED_LIMITS = { DAILY_SEND_LIMIT: "100", DEFAULT_QUOTA_BYTES: "5242880" };

const isPin = ({ action }) => action === "key.pin";

const fixture = scratchFolder();
const archive = brotliDecompressSync(readFileSync("test/fixtures/release-3fac96a.tar.br"));
execFileSync("tar", ["-xf", "-", "-C", fixture], { input: archive });
afterAll(() => rmSync(fixture, { recursive: true }));

const read = (name) => readFileSync(join(fixture, name), "utf8");
const recorded = JSON.parse(read("recorded.json"));
const ENCRYPTION_KEY = JSON.parse(read("data/secrets.json")).encryption_key;
const { ids, requests, actions } = recorded;

/** The one answer that has changed on purpose: the release called such mail `stored`. */
for (const sent of recorded.calls.flatMap(([, , , , { result }]) => result?.messages ?? []))
  if (sent.status && [ids.deletedUnread, ids.orphaned].includes(sent.id)) sent.status = "dropped";

function embeddedFolder(root) {
  cpSync(join(fixture, "data"), join(root, "data"), { recursive: true });
  return {};
}

async function postgresDump() {
  const DATABASE_URL = await createPostgresDatabase({ migrated: false });
  const { db, close } = connectToPostgres(DATABASE_URL);
  await db.$client.reserve().then((one) => one.unsafe(read("postgres.sql")).simple().finally(one.release));
  await close();
  return { DATABASE_URL, ENCRYPTION_KEY };
}

const restoredBackup = (driver) => async (root) => {
  const env = { ENCRYPTION_KEY };
  if (driver === "postgres") env.DATABASE_URL = await createPostgresDatabase({ migrated: false });
  else copyEmbeddedDatabase(join(root, "data", "database"));
  await siteOf(BUILT_COMMAND, root, env).json(["restore", join(fixture, "mail.backup")]);
  return env;
};

/** Starts a relay on that store. Its tests go on, in order, from where the release stopped. */
function useUpgraded(prepare) {
  const world = { root: scratchFolder() };
  beforeAll(async () => {
    const { root } = world;
    for (const name of ["config", "key"]) cpSync(join(fixture, name), join(root, name), { recursive: true });
    // A minute after the release stopped, whatever today's date, so that nothing has expired.
    const clock = clockAt(recorded.now + MINUTE);
    world.site = siteOf(BUILT_COMMAND, root, { ...(await prepare(root)), ...RELEASED_LIMITS, ...clock });
    const relay = await world.site.serve();
    world.relay = withStoreCheck(relay, { url: relay.url, token: ADMIN_TOKEN });
    Object.assign(world, clientsOf(relay.url, recorded.callers));
    world.holder = holderOf(world.owner, ORIGIN, softAuthenticator(ORIGIN, recorded.passkey));
  });
  afterAll(async () => {
    const { stderr } = await world.relay.stop();
    rmSync(world.root, { recursive: true });
    expect(stderr).not.toContain('"level":"error"');
  });
  return world;
}

function holdsAllItsMail(prepare) {
  const world = useUpgraded(prepare);

  it("gives every answer that the release gave", async () => {
    for (const [caller, method, path, body, reply] of recorded.calls) {
      const answer = await world[caller].send(method, path, body ?? undefined);
      // The release told an automatic pin as the act of the person who was reading. Now it is the relay's.
      for (const entry of reply.entries ?? [])
        if (isPin(entry) && entry.actor.kind === "account") entry.actor = { kind: "relay", name: null };
      if (path.endsWith("by=relay")) {
        const known = (entry) => !isPin(entry) || reply.entries.some(({ id }) => id === entry.id);
        answer.entries = answer.entries.filter(known);
      }
      // The release ordered these by when they were made. Now it is by when they were decided.
      answer.recent?.sort((one, other) => other.created_at.localeCompare(one.created_at));
      expect(answer, `${caller}: ${path} ${JSON.stringify(body)}`).toMatchObject(reply);
    }
  });

  it("sends held mail once, whether it was approved before the upgrade or after", async () => {
    const { intern, builder, holder } = world;
    await holder.approve(requests.pending);
    for (const state of ["executed", "approved", "pending"]) {
      const { id } = await intern.tool("send_message", { request_id: requests[state] });
      expect(await builder.tool("read_message", { id })).toMatchObject({
        ...{ body: `It was ${state}.`, signature_valid: true },
        attachments: [{ name: "notes.txt" }, { name: "noise.bin" }],
      });
    }
    const rejected = await intern.tool("send_message", { request_id: requests.rejected });
    expect(rejected).toMatchObject({ status: "rejected", note: "Not now" });
    expect((await builder.tool("search_messages", { query: "Held" })).messages).toHaveLength(3);
  });

  it("goes on with a retry, an open question and a cursor from before", async () => {
    const { planner, builder } = world;
    const open = async () =>
      (await planner.tool("get_sent", { awaiting_reply: true })).messages.map(({ id }) => id);
    expect((await planner.tool("send_message", recorded.repeatable)).id).toBe(ids.files);
    expect(await open()).toContain(ids.open);
    expect((await builder.tool("list_tasks")).tasks.map(({ id }) => id)).toContain(ids.open);
    const answer = await builder.tool("reply", { id: ids.open, body: "At last" });
    expect(await open()).not.toContain(ids.open);
    const { messages } = await planner.tool("wait_for_mail", { after: recorded.cursor, from: "builder" });
    expect(messages).toMatchObject([{ id: answer.id, thread_id: ids.open }]);
  });

  // The store's check follows each test, and so finds a counter that the upgrade got wrong.
  it("frees all the room of the mail that is deleted", async () => {
    const { planner, owner } = world;
    const inbox = await planner.tool("check_inbox", { unread_only: false, limit: 50 });
    const sent = await planner.tool("get_sent", { limit: 50 });
    for (const { id } of [...inbox.messages, ...sent.messages]) await planner.tool("delete_message", { id });
    expect((await owner.ok("GET", "/agents/planner")).usage).toMatchObject({
      received_bytes: 0,
      sent_bytes: 0,
    });
  });
  return world;
}

function opensTheProfile(world) {
  it("opens the profile of an agent in local custody", async () => {
    const { site, root, relay, builder } = world;
    const path = join(root, "config/profiles/laptop/credentials.json");
    writeFileSync(path, JSON.stringify({ ...JSON.parse(readFileSync(path, "utf8")), url: relay.url }));
    for (const [args, printed] of recorded.commands) expect(await site.json(args)).toMatchObject(printed);
    expect(await site.json(["read", ids.files])).toMatchObject({ subject: "Files", signature_valid: true });
    await site.json(["read", ids.files, "--save", "noise.bin"]);
    expect(readFileSync(join(root, "noise.bin"), "base64")).toBe(recorded.repeatable.attachments[1].base64);
    const { id } = await site.json(["send", "builder", "Still here", "--subject", "After"]);
    expect((await builder.tool("read_message", { id })).body).toBe("Still here");
  });
}

/** The servers are at other ports than they were then. */
async function reconnectBridge({ site, root, relay }) {
  const [dovecot, smtp] = [await startDovecot(), await startSmtpSink()];
  onTestFinished(() => Promise.all([dovecot.remove(), smtp.stop()]));
  const user = dovecot.addUser();
  dovecot.plant(user, join(fixture, "maildir"));
  const flags = accountFlags({ imapPort: dovecot.port, smtpPort: smtp.port });
  await site.json(["bridge", "accounts", "add", user.address, ...flags], user.password);
  vi.stubEnv("AGENTMAIL_KEY_FILE", site.env.AGENTMAIL_KEY_FILE);
  onTestFinished(() => void vi.unstubAllEnvs());
  const { db } = await openProfile(join(root, "config/bridges/default"), async () => "");
  writeSetting(db, "pairing", { ...readSetting(db, "pairing"), url: relay.url });
  db.close();
  return smtp;
}

function runsTheBridge(world) {
  it("delivers its queue, and carries out the sends that it had proposed", async () => {
    const { site, secretary, holder } = world;
    const smtp = await reconnectBridge(world);
    onTestFinished(site.runBridge().stop);
    const inbox = async () => (await secretary.tool("check_inbox", { unread_only: false })).messages;
    await expect.poll(inbox).toMatchObject([{ subject: "Queued before" }, { subject: "Delivered before" }]);

    const call = repeating((name, args) => secretary.send("POST", `/v1/tools/${name}`, args));
    const { result: file } = await call("read_attachment", { id: (await inbox())[1].id, name: "order.txt" });
    expect(file.text).toBe("quinces: 12");
    await holder.approve(actions.pending);
    for (const request_id of [actions.approved, actions.pending])
      expect(await call("send_mail", { request_id })).toMatchObject({ result: { status: "executed" } });
    expect(smtp.received.map(({ raw }) => /It was \w+/.exec(raw)[0])).toEqual([
      "It was approved",
      "It was pending",
    ]);
  });
}

describe("a released embedded folder", () => {
  const world = holdsAllItsMail(embeddedFolder);
  opensTheProfile(world);
  describeNeeding({ found: findDovecot(), install: INSTALL_DOVECOT }, "and its bridge", () =>
    runsTheBridge(world),
  );
});
describeOnPostgres("a released dump", () => void holdsAllItsMail(postgresDump));
describeOnBothDrivers("a released backup", (driver) => void holdsAllItsMail(restoredBackup(driver)));
